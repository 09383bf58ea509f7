/* --shard: picks this run's part of the outputs. */
#ifndef GI_CORE_PLAN_SHARD_H
#define GI_CORE_PLAN_SHARD_H

#include "core/plan/outputs.h"

/* Drops the other shards' outputs, and forgets the bad files that only those outputs need. The
 * graph must have been built as under --keep-going. */
bool gi_take_shard(const struct gi_graph *graph, const struct gi_settings *settings,
                   struct gi_outputs *outputs, struct gi_error *err);

#endif
