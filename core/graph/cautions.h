/* Warns of what the loaded files hold, or have beside them, that is not read. */
#ifndef GI_CORE_GRAPH_CAUTIONS_H
#define GI_CORE_GRAPH_CAUTIONS_H

#include "core/graph/inputs.h"

/* Gives one warning of each kind for a `load` step. */
void gi_warn_of_unread(const struct gi_inputs *inputs, int step, const char *step_name,
                       struct gi_messages *warnings);

#endif
