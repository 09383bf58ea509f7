#include "core/run/replacing.h"

#include "core/base/memory.h"

/* Jobs count from 1 here, so that 0 ends a list. */
struct gi_job_debt {
    int safe_users;
    int next; /* of the same output, or of those that wait to be settled */
};

struct release {
    void (*allow)(void *context, int output);
    void *context;
};

static void change_holds(struct gi_replacing *replacing, int output, const struct release *release)
{
    if (!release)
        replacing->holds[output]++;
    else if (--replacing->holds[output] == 0)
        release->allow(release->context, output);
}

/* For the output that replaces each file that the job reads: adds a hold, or releases one. */
static void each_read(struct gi_replacing *replacing, const struct gi_job *job,
                      const struct release *release)
{
    const struct gi_plan *plan = replacing->plan;
    const struct gi_stage *stage = gi_job_stage(plan, job);
    for (int at = 0; at < stage->instruction_count; at++) {
        const struct gi_node *node = &plan->graph.nodes[stage->instructions[at].node];
        for (int i = 0; i < job->frame_count && stage->instructions[at].kind == GI_READ; i++) {
            int output =
                plan->outputs.replacing[gi_node_frame(node, gi_job_input(plan, job, i))->file];
            if (output >= 0)
                change_holds(replacing, output, release);
        }
    }
}

void gi_replacing_start(struct gi_replacing *replacing, const struct gi_plan *plan)
{
    *replacing = (struct gi_replacing){ .plan = plan, .lock = PTHREAD_MUTEX_INITIALIZER };
    if (!plan->outputs.replaces_inputs)
        return;
    replacing->jobs = GI_NEW(struct gi_job_debt, (size_t)plan->jobs.count + 1);
    replacing->last_job = GI_NEW(int, (size_t)plan->outputs.count);
    replacing->holds = GI_NEW(int, (size_t)plan->outputs.count);
    for (int file = 0; file < plan->inputs.file_count; file++)
        if (plan->outputs.replacing[file] >= 0)
            replacing->holds[plan->outputs.replacing[file]] = 1;
    for (int number = 1; number <= plan->jobs.count; number++) {
        const struct gi_job *job = &plan->jobs.all[number - 1];
        each_read(replacing, job, NULL);
        if (job->output < 0)
            continue;
        replacing->jobs[number].next = replacing->last_job[job->output];
        replacing->last_job[job->output] = number;
    }
}

void gi_replacing_end(struct gi_replacing *replacing)
{
    free(replacing->jobs);
    free(replacing->last_job);
    free(replacing->holds);
}

void gi_replacing_settle(struct gi_replacing *replacing, int output,
                         void (*allow)(void *context, int output), void *context)
{
    if (!replacing->jobs)
        return;
    const struct gi_jobs *jobs = &replacing->plan->jobs;
    const struct release release = { allow, context };
    pthread_mutex_lock(&replacing->lock);
    if (replacing->holds[output] > 0)
        change_holds(replacing, output, &release);
    for (int waiting = replacing->last_job[output]; waiting > 0;) {
        const struct gi_job *job = &jobs->all[waiting - 1];
        waiting = replacing->jobs[waiting].next;
        each_read(replacing, job, &release);
        for (int i = 0; i < job->need_count; i++) {
            int need = jobs->needs[job->first_need + (size_t)i];
            if (++replacing->jobs[need + 1].safe_users < jobs->all[need].users)
                continue;
            replacing->jobs[need + 1].next = waiting;
            waiting = need + 1;
        }
    }
    pthread_mutex_unlock(&replacing->lock);
}
