/* `load`'s `frames` key. */
#ifndef GI_CORE_PLAN_SLICING_H
#define GI_CORE_PLAN_SLICING_H

#include "core/plan/inputs.h"

/* Leaves the source with the frames that its slice picks. */
bool gi_slice_frames(struct gi_source *source, struct gi_error *err);

#endif
