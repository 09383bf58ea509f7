/* Takes debayer's pattern from the frames' FITS headers. */
#ifndef GI_CORE_GRAPH_MOSAICS_H
#define GI_CORE_GRAPH_MOSAICS_H

#include "core/graph/node.h"

/* Does nothing unless the node debayers without a pattern. */
bool gi_read_mosaics(struct gi_graph *graph, struct gi_node *node, struct gi_messages *warnings,
                     struct gi_error *err);

#endif
