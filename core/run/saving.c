#include "core/run/saving.h"

#include <pthread.h>

#include "core/base/memory.h"
#include "core/io/output_file.h"
#include "core/plan/budget.h"

/* About this many ordered files are part written at a time, and share the backlog. */
enum { BACKLOGS = 4 };

struct gi_output_progress {
    pthread_mutex_t lock;
    struct gi_output_file file;
    struct gi_writer *writer;
    int pages_left;
    int holds; /* jobs that write it, or that read the input that it replaces */
    bool given_up;
    struct gi_output_outcome outcome;
};

/* Calls `visit` for the output that replaces each file that the job reads. */
static void each_replacement(struct gi_saving *saving, const struct gi_job *job,
                             void (*visit)(struct gi_saving *, int output, void *context),
                             void *context)
{
    const struct gi_plan *plan = saving->plan;
    const struct gi_stage *stage = gi_job_stage(plan, job);
    for (int at = 0; at < stage->item_count; at++) {
        const struct gi_node *node = &plan->graph.nodes[stage->items[at].node];
        for (int i = 0; i < job->frame_count && stage->items[at].kind == GI_ITEM_READ; i++) {
            int output = plan->outputs.replacing[gi_node_frame(node, job->position + i)->file];
            if (output >= 0)
                visit(saving, output, context);
        }
    }
}

static void hold(struct gi_saving *saving, int output, void *context)
{
    (void)context;
    saving->progress[output].holds++;
}

void gi_saving_start(struct gi_saving *saving, const struct gi_plan *plan,
                     const struct gi_audience *audience)
{
    *saving = (struct gi_saving){ plan, audience,
                                  GI_NEW(struct gi_output_progress, (size_t)plan->outputs.count) };
    for (int i = 0; i < plan->outputs.count; i++) {
        struct gi_output_progress *progress = &saving->progress[i];
        pthread_mutex_init(&progress->lock, NULL);
        progress->holds = progress->pages_left = plan->outputs.all[i].layout.page_count;
    }
    for (int i = 0; i < plan->jobs.count; i++)
        each_replacement(saving, &plan->jobs.all[i], hold, NULL);
}

void gi_saving_end(struct gi_saving *saving, struct gi_outcome *outcome)
{
    outcome->outputs = GI_NEW(struct gi_output_outcome, (size_t)saving->plan->outputs.count);
    for (int i = 0; i < saving->plan->outputs.count; i++) {
        struct gi_output_progress *progress = &saving->progress[i];
        gi_writer_free(progress->writer);
        gi_output_file_discard(&progress->file);
        pthread_mutex_destroy(&progress->lock);
        outcome->outputs[i] = progress->outcome;
    }
    free(saving->progress);
}

static bool open_output(const struct gi_plan *plan, const struct gi_output *output,
                        struct gi_output_progress *progress, struct gi_error *err)
{
    size_t backlog = gi_budget(plan->settings->memory_bytes, GI_SHARE_BACKLOG) / BACKLOGS;
    bool created =
        plan->settings->purpose == GI_PURPOSE_CHECK
            ? gi_output_file_create_in(&progress->file, plan->settings->scratch_folder, err)
            : gi_output_file_create(&progress->file, output->path, output->resolved, err);
    if (created)
        progress->writer =
            gi_writer_open(progress->file.fd, progress->file.name, &output->layout, backlog, err);
    progress->given_up = !progress->writer;
    return progress->writer != NULL;
}

bool gi_saving_write(struct gi_saving *saving, const struct gi_job *job, struct gi_rows rows,
                     void *samples, const uint64_t *counts, struct gi_error *err)
{
    struct gi_output_progress *progress = &saving->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    bool ok = progress->writer || progress->given_up ||
              open_output(saving->plan, &saving->plan->outputs.all[job->output], progress, err);
    for (int i = 0; i < GI_PACK_COUNTS; i++)
        progress->outcome.counts[i] += counts[i];
    struct gi_writer *writer = progress->given_up ? NULL : progress->writer;
    pthread_mutex_unlock(&progress->lock);
    return writer ? gi_writer_write(writer, job->page, rows, samples, err) : ok;
}

void gi_saving_give_up(struct gi_saving *saving, int output)
{
    struct gi_output_progress *progress = &saving->progress[output];
    pthread_mutex_lock(&progress->lock);
    progress->given_up = true;
    if (progress->writer)
        gi_writer_abandon(progress->writer);
    pthread_mutex_unlock(&progress->lock);
}

struct ending {
    bool job_ok, ok;
    struct gi_error *err;
};

/* An input is not replaced if some read of it failed: other outputs would still need it. */
static void let_go(struct gi_saving *saving, int output, void *context)
{
    struct ending *ending = context;
    struct gi_output_progress *progress = &saving->progress[output];
    if (!ending->job_ok)
        gi_saving_give_up(saving, output);
    pthread_mutex_lock(&progress->lock);
    if (--progress->holds == 0) {
        if (!progress->given_up && saving->plan->settings->purpose == GI_PURPOSE_CHECK) {
            saving->audience->inspect(saving->audience->context, output, progress->file.temporary);
        } else if (!progress->given_up) {
            progress->outcome.written = gi_output_file_commit(&progress->file, ending->err);
            ending->ok &= progress->outcome.written;
        }
        gi_output_file_discard(&progress->file);
    }
    pthread_mutex_unlock(&progress->lock);
}

static void end_page(struct gi_output_progress *progress, struct ending *ending)
{
    pthread_mutex_lock(&progress->lock);
    if (--progress->pages_left == 0) {
        bool wanted = !progress->given_up;
        bool whole = wanted && gi_writer_finish(progress->writer, ending->err);
        gi_writer_free(progress->writer);
        progress->writer = NULL;
        progress->given_up = !whole || !gi_output_file_close(&progress->file, ending->err);
        ending->ok &= !wanted || !progress->given_up;
    }
    pthread_mutex_unlock(&progress->lock);
}

bool gi_saving_job_over(struct gi_saving *saving, const struct gi_job *job, bool ok,
                        struct gi_error *err)
{
    struct ending ending = { ok, true, err };
    if (job->output >= 0) {
        if (!ok)
            gi_saving_give_up(saving, job->output);
        end_page(&saving->progress[job->output], &ending);
        ending.job_ok &= ending.ok;
        let_go(saving, job->output, &ending);
    }
    each_replacement(saving, job, let_go, &ending);
    return ending.ok;
}
