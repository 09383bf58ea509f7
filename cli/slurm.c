/* A wrong shard would silently leave outputs unwritten, so ambiguous settings are refused. */
#include "cli/slurm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

/* A line for each of the job's array tasks. The caller calls pclose, unless it is NULL. */
static FILE *ask_for_tasks(int64_t job)
{
    char command[128];
    snprintf(command, sizeof command, "squeue -h -r -t all -o %%K -j %" PRId64 " 2>/dev/null", job);
    return popen(command, "r");
}

/* False unless Slurm still lists every task: it forgets those that ended some minutes ago. */
static bool ask_for_rank(struct array array, int64_t job, int64_t *rank)
{
    char line[128];
    FILE *answer = ask_for_tasks(job);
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

static void read_process_file(int64_t pid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/%s", pid, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

/* sbatch passes on the variables of an srun step that it was called from, and they look genuine.
 * The step's cgroup tells, or else the title of the slurmstepd that started this process. */
static bool is_batch_script(int64_t job)
{
    char text[4096], mark[64];
    read_process_file(getpid(), "cgroup", text, sizeof text);
    snprintf(mark, sizeof mark, "/job_%" PRId64 "/step_batch", job);
    if (strstr(text, mark))
        return true;
    snprintf(mark, sizeof mark, "slurmstepd: [%" PRId64 ".batch", job);
    for (int64_t pid = getppid(); pid > 1;) {
        read_process_file(pid, "cmdline", text, sizeof text);
        if (strncmp(text, mark, strlen("slurmstepd: [")) == 0)
            return strncmp(text, mark, strlen(mark)) == 0;
        read_process_file(pid, "status", text, sizeof text);
        const char *parent = strstr(text, "\nPPid:");
        pid = parent ? strtoll(parent + strlen("\nPPid:"), NULL, 10) : 0;
    }
    return false;
}

/* Likewise a plain job that an array's task submits has that task's variables. Only Slurm can tell,
 * except for the one task whose job has the array's own number. */
static bool is_plain_job(int64_t job)
{
    int64_t array;
    struct gi_error unused;
    if (read_variable("SLURM_ARRAY_JOB_ID", 0, UINT32_MAX, &array, &unused) && array == job)
        return false;
    FILE *answer = ask_for_tasks(job);
    char line[128];
    bool is_plain = answer && fgets(line, sizeof line, answer) && strncmp(line, "N/A", 3) == 0;
    if (answer)
        pclose(answer);
    return is_plain;
}

bool cli_slurm_shard(struct gi_shard *shard, struct gi_error *err)
{
    /* Not SLURM_NTASKS: a batch script has that too, and is one process whatever it says. */
    bool in_array = is_set("SLURM_ARRAY_TASK_ID"), in_step = is_set("SLURM_STEP_NUM_TASKS");
    int64_t rank = 0, count = 1, task = 0, tasks = 1, job;
    if (!in_array && !in_step)
        return gi_fail(err, GI_BAD_USAGE,
                       "--shard slurm: this is no task of a job array or of srun; neither "
                       "SLURM_ARRAY_TASK_ID nor SLURM_STEP_NUM_TASKS is set");
    struct gi_error unused;
    if (read_variable("SLURM_JOB_ID", 0, UINT32_MAX, &job, &unused)) {
        in_step = in_step && !is_batch_script(job);
        in_array = in_array && !is_plain_job(job);
    }
    if (!in_array && !in_step)
        return gi_fail(
            err, GI_BAD_USAGE,
            "--shard slurm: this is no task of a job array or of srun; it only inherited "
            "the variables of the job that submitted it");
    if (in_array && !place_in_array(&rank, &count, err))
        return false;
    if (in_step && !(read_variable("SLURM_STEP_NUM_TASKS", 1, INT32_MAX / count, &tasks, err) &&
                     read_variable("SLURM_PROCID", 0, tasks - 1, &task, err)))
        return false;
    *shard = (struct gi_shard){ (int)(rank * tasks + task), (int)(count * tasks) };
    return true;
}
