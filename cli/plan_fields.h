/* The part of `gpuimg plan` that shows each series' keys, and which frames pair. */
#ifndef GI_CLI_PLAN_FIELDS_H
#define GI_CLI_PLAN_FIELDS_H

#include "core/base/json.h"
#include "core/graph/node.h"

/* Only the first few values and pairs, unless `verbose`. The JSON always has every value. */
void cli_print_fields(const struct gi_graph *graph, bool verbose);
void cli_add_fields(struct gi_json *json, const struct gi_graph *graph, bool verbose);

#endif
