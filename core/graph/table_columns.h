/* Chooses the columns of a table. */
#ifndef GI_CORE_GRAPH_TABLE_COLUMNS_H
#define GI_CORE_GRAPH_TABLE_COLUMNS_H

#include "core/graph/node.h"

/* Fails if `columns` names one that there is not. The caller frees the two lists either way. */
bool gi_choose_columns(struct gi_graph *graph, const struct gi_node *records,
                       const struct gi_table_keys *keys, struct gi_table_columns *columns,
                       struct gi_error *err);

#endif
