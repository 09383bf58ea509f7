/* --shard slurm */
#ifndef GI_CLI_SLURM_H
#define GI_CLI_SLURM_H

#include "core/plan/settings.h"

/* This process's place among the tasks of a job array, of an srun step, or of both. */
bool cli_slurm_shard(struct gi_shard *shard, struct gi_error *err);

#endif
