/* One allocation that a lane's device buffers are cut from. The driver serves one allocation at a
 * time and holds up all launches meanwhile, so many small ones delay every worker's start. */
#ifndef GI_CORE_BACKEND_CUDA_SLAB_CUH
#define GI_CORE_BACKEND_CUDA_SLAB_CUH

#include "core/base/error.h"

/* Start it zeroed, but for `bytes`. */
struct gi_slab {
    char *data;
    size_t bytes, used;
};

/* Room for pitched rows: of the slab while it lasts, and then an allocation of their own. */
bool gi_slab_take(gi_slab *slab, size_t pitch, size_t rows, void **data, gi_error *err);
/* What was cut from the slab comes back only with gi_slab_free. */
bool gi_slab_holds(const gi_slab *slab, const void *data);
bool gi_slab_free(gi_slab *slab, gi_error *err);

#endif
