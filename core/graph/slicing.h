/* `load`'s `frames` key. */
#ifndef GI_CORE_GRAPH_SLICING_H
#define GI_CORE_GRAPH_SLICING_H

#include "core/graph/inputs.h"

/* Leaves the source with the frames that its slice picks. */
bool gi_slice_frames(struct gi_source *source, struct gi_error *err);

#endif
