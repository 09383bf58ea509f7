/* Checks that stored samples are used as their files mean them. */
#ifndef GI_CORE_GRAPH_MEANINGS_H
#define GI_CORE_GRAPH_MEANINGS_H

#include "core/graph/node.h"

/* Warns of unread masks and sidecars, of tables of unscaled samples, and of combining frames that
 * differ in scale or display. Clears `keeps_units` from where scales are mixed. */
bool gi_check_meanings(struct gi_graph *graph, struct gi_messages *warnings, struct gi_error *err);

#endif
