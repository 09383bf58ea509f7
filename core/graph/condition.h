/* `select`'s formula over fields, in float64. */
#ifndef GI_CORE_GRAPH_CONDITION_H
#define GI_CORE_GRAPH_CONDITION_H

#include "core/graph/node.h"
#include "kernels/pointwise/formula.h"

struct gi_selection {
    int *picks; /* the positions that meet the condition; the graph owns them */
    int count;
    gi_field_set pinned; /* the fields that == limits to one value */
};

/* Fails if no frame meets it. */
bool gi_select_frames(struct gi_graph *graph, const struct gi_node *series,
                      const struct gi_formula *condition, struct gi_selection *selection,
                      struct gi_error *err);

#endif
