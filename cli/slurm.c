/* A wrong shard would silently leave outputs unwritten, so ambiguous settings are refused. */
#include "cli/slurm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/pipeline/scan.h"

struct array {
    int64_t id, count, min, max;
};

static bool is_set(const char *name)
{
    const char *text = getenv(name);
    return text && text[0];
}

static bool read_variable(const char *name, int64_t min, int64_t max, int64_t *value,
                          struct gi_error *err)
{
    if (!is_set(name))
        return gi_fail(err, GI_BAD_USAGE, "--shard slurm: %s is not set", name);
    const char *text = getenv(name);
    return (gi_parse_integer(text, value) && *value >= min && *value <= max) ||
           gi_fail(err, GI_BAD_USAGE,
                   "--shard slurm: %s must be within %" PRId64 "..%" PRId64 ", not '%s'", name, min,
                   max, text);
}

/* False unless Slurm still lists every task: it forgets those that ended some minutes ago. */
static bool ask_for_rank(struct array array, int64_t job, int64_t *rank)
{
    char line[128];
    snprintf(line, sizeof line, "squeue -h -r -t all -o %%K -j %" PRId64 " 2>/dev/null", job);
    FILE *answer = popen(line, "r");
    if (!answer)
        return false;
    int64_t id, listed = 0, own = 0;
    *rank = 0;
    while (fgets(line, sizeof line, answer)) {
        line[strcspn(line, "\n")] = '\0';
        if (gi_parse_integer(line, &id)) {
            listed++;
            own += id == array.id;
            *rank += id < array.id;
        }
    }
    return pclose(answer) == 0 && listed == array.count && own == 1;
}

/* Every task of an array takes the same branch, so their ranks agree. */
static bool find_rank(struct array array, int64_t *rank)
{
    int64_t span = array.max - array.min, offset = array.id - array.min, step = 1, job;
    struct gi_error unused;
    if (array.count <= 3) {
        *rank = array.id == array.max ? array.count - 1 : offset > 0;
        return span >= array.count - 1 && (array.count == 3 || offset == 0 || offset == span) &&
               (array.count > 1 || span == 0);
    }
    if (span == array.count - 1 ||
        (read_variable("SLURM_ARRAY_TASK_STEP", 1, INT32_MAX, &step, &unused) &&
         span == (array.count - 1) * step)) {
        *rank = offset / step;
        return offset % step == 0;
    }
    return read_variable("SLURM_ARRAY_JOB_ID", 0, UINT32_MAX, &job, &unused) &&
           ask_for_rank(array, job, rank);
}

static bool place_in_array(int64_t *rank, int64_t *count, struct gi_error *err)
{
    struct array array;
    if (!read_variable("SLURM_ARRAY_TASK_COUNT", 1, INT32_MAX, &array.count, err) ||
        !read_variable("SLURM_ARRAY_TASK_MIN", 0, INT32_MAX, &array.min, err) ||
        !read_variable("SLURM_ARRAY_TASK_MAX", array.min, INT32_MAX, &array.max, err) ||
        !read_variable("SLURM_ARRAY_TASK_ID", array.min, array.max, &array.id, err))
        return false;
    *count = array.count;
    return find_rank(array, rank) ||
           gi_fail(
               err, GI_BAD_USAGE,
               "--shard slurm: cannot tell the place of task %" PRId64 " among %" PRId64
               " unevenly spaced ones: submit the array as one range, such as --array=1-%" PRId64
               ", or give --shard I/N",
               array.id, array.count, array.count);
}

bool cli_slurm_shard(struct gi_shard *shard, struct gi_error *err)
{
    /* Not SLURM_NTASKS: a batch script has that too, and is one process whatever it says. */
    bool in_array = is_set("SLURM_ARRAY_TASK_ID"), in_step = is_set("SLURM_STEP_NUM_TASKS");
    int64_t rank = 0, count = 1, task = 0, tasks = 1;
    if (!in_array && !in_step)
        return gi_fail(err, GI_BAD_USAGE,
                       "--shard slurm: this is no task of a job array or of srun; neither "
                       "SLURM_ARRAY_TASK_ID nor SLURM_STEP_NUM_TASKS is set");
    if (in_array && !place_in_array(&rank, &count, err))
        return false;
    if (in_step && !(read_variable("SLURM_STEP_NUM_TASKS", 1, INT32_MAX / count, &tasks, err) &&
                     read_variable("SLURM_PROCID", 0, tasks - 1, &task, err)))
        return false;
    *shard = (struct gi_shard){ (int)(rank * tasks + task), (int)(count * tasks) };
    return true;
}
