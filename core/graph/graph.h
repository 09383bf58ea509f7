/* Builds the graph of a pipeline, by giving each operation's `lower` a builder. */
#ifndef GI_CORE_GRAPH_GRAPH_H
#define GI_CORE_GRAPH_GRAPH_H

#include "core/graph/node.h"

/* Call gi_graph_free even after a failure. */
bool gi_graph_build(const struct gi_pipeline *pipeline, const struct gi_inputs *inputs,
                    struct gi_graph *graph, struct gi_messages *warnings, struct gi_error *err);
void gi_graph_free(struct gi_graph *graph);

#endif
