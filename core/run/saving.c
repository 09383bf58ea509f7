#include "core/run/saving.h"

#include "core/base/memory.h"
#include "core/io/file_bytes.h"
#include "core/plan/budget.h"
#include "core/run/table.h"

/* About this many ordered files are part written at a time, and share the backlog. */
enum { BACKLOGS = 4 };

struct gi_output_progress {
    pthread_mutex_t lock;
    struct gi_output_file file;
    struct gi_writer *writer;
    struct gi_table table; /* instead, for a table */
    int pages_left;
    bool given_up;
    bool is_ready; /* whole and recorded, but without its name */
    struct gi_output_outcome outcome;
};

static void leave(struct gi_saving *saving, int output)
{
    gi_output_file_discard(&saving->progress[output].file);
    if (saving->ledger)
        gi_ledger_leave(saving->ledger, output);
}

static bool replaces_input(const struct gi_saving *saving, int output)
{
    return saving->ledger && saving->ledger->entries[output].replaces >= 0;
}

static void commit(void *context, int output)
{
    struct gi_saving *saving = context;
    struct gi_output_progress *progress = &saving->progress[output];
    struct gi_error err;
    progress->outcome.written =
        gi_output_file_commit(&progress->file, saving->plan->settings->sync, &err);
    if (!progress->outcome.written)
        saving->fail(saving->context, progress->file.name, &err);
    if (replaces_input(saving, output))
        saving->has_replaced = true;
    if (progress->outcome.written || !replaces_input(saving, output))
        leave(saving, output);
}

static void adopt_leftover(struct gi_saving *saving, int number)
{
    const struct gi_output *output = &saving->plan->outputs.all[number];
    struct gi_output_progress *progress = &saving->progress[number];
    progress->file =
        (struct gi_output_file){ output->path, output->resolved,
                                 gi_copy(saving->ledger->entries[number].leftover), -1 };
    progress->is_ready = true;
    saving->has_replaced = true;
    gi_replacing_settle(&saving->replacing, number, commit, saving);
}

void gi_saving_start(struct gi_saving *saving)
{
    const struct gi_outputs *outputs = &saving->plan->outputs;
    saving->progress = GI_NEW(struct gi_output_progress, (size_t)outputs->count);
    gi_replacing_start(&saving->replacing, saving->plan);
    for (int i = 0; i < outputs->count; i++) {
        pthread_mutex_init(&saving->progress[i].lock, NULL);
        saving->progress[i].pages_left = outputs->all[i].layout.page_count;
        if (outputs->all[i].state == GI_OUTPUT_READY)
            adopt_leftover(saving, i);
        else if (outputs->all[i].state != GI_OUTPUT_DUE)
            leave(saving, i);
    }
}

void gi_saving_end(struct gi_saving *saving, struct gi_outcome *outcome)
{
    outcome->outputs = GI_NEW(struct gi_output_outcome, (size_t)saving->plan->outputs.count);
    for (int i = 0; i < saving->plan->outputs.count; i++) {
        struct gi_output_progress *progress = &saving->progress[i];
        gi_writer_free(progress->writer);
        gi_table_free(&progress->table);
        /* It may be all that is left of an input that has been replaced; --resume names it. */
        if (progress->is_ready && saving->has_replaced)
            free(progress->file.temporary);
        else
            gi_output_file_discard(&progress->file);
        pthread_mutex_destroy(&progress->lock);
        outcome->outputs[i] = progress->outcome;
    }
    gi_replacing_end(&saving->replacing);
    free(saving->progress);
}

static bool create_file(struct gi_saving *saving, int number, struct gi_error *err)
{
    const struct gi_output *output = &saving->plan->outputs.all[number];
    const struct gi_settings *settings = saving->plan->settings;
    struct gi_output_file *file = &saving->progress[number].file;
    if (saving->ledger)
        return gi_ledger_create(saving->ledger, number, file, err);
    return settings->purpose == GI_PURPOSE_CHECK
               ? gi_output_file_create_in(file, settings->scratch_folder, err)
               : gi_output_file_create(file, output->path, output->resolved, err);
}

static bool open_output(struct gi_saving *saving, int output, struct gi_error *err)
{
    struct gi_output_progress *progress = &saving->progress[output];
    size_t backlog = gi_budget(saving->plan->settings->memory_bytes, GI_SHARE_BACKLOG) / BACKLOGS;
    if (create_file(saving, output, err))
        progress->writer = gi_writer_open(progress->file.fd, progress->file.name,
                                          &saving->plan->outputs.all[output].layout, backlog, err);
    progress->given_up = !progress->writer;
    return progress->writer != NULL;
}

bool gi_saving_write(struct gi_saving *saving, const struct gi_job *job, struct gi_rows rows,
                     void *samples, struct gi_error *err)
{
    struct gi_output_progress *progress = &saving->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    bool ok = progress->writer || progress->given_up || open_output(saving, job->output, err);
    struct gi_writer *writer = progress->given_up ? NULL : progress->writer;
    pthread_mutex_unlock(&progress->lock);
    return writer && rows.count > 0 ? gi_writer_write(writer, job->page, rows, samples, err) : ok;
}

void gi_saving_add_counts(struct gi_saving *saving, const struct gi_job *job,
                          const uint64_t *counts)
{
    struct gi_output_progress *progress = &saving->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    for (int i = 0; i < GI_PACK_COUNTS; i++)
        progress->outcome.counts[i] += counts[i];
    pthread_mutex_unlock(&progress->lock);
}

void gi_saving_add_numbers(struct gi_saving *saving, const struct gi_job *job, double *numbers)
{
    struct gi_output_progress *progress = &saving->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    gi_table_add(&progress->table, saving->plan, &saving->plan->outputs.all[job->output], job->page,
                 numbers);
    pthread_mutex_unlock(&progress->lock);
}

static bool write_table(struct gi_saving *saving, int output, struct gi_error *err)
{
    struct gi_output_progress *progress = &saving->progress[output];
    struct gi_text text =
        gi_table_text(&progress->table, saving->plan, &saving->plan->outputs.all[output]);
    bool ok = create_file(saving, output, err) &&
              (gi_write_at(progress->file.fd, text.chars, text.length, 0) ||
               gi_fail_errno(err, progress->file.name, "write"));
    free(text.chars);
    return ok;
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

/* The record comes before the name, so a file that has its name always has its record. */
static bool make_ready(struct gi_saving *saving, int output)
{
    struct gi_output_progress *progress = &saving->progress[output];
    struct gi_error err;
    bool ok = (progress->writer ? gi_writer_finish(progress->writer, &err)
                                : write_table(saving, output, &err)) &&
              gi_output_file_close(&progress->file, saving->plan->settings->sync, &err) &&
              (!saving->ledger || gi_ledger_record(saving->ledger, output, &progress->file, &err));
    if (!ok)
        saving->fail(saving->context, saving->plan->outputs.all[output].path, &err);
    return ok;
}

void gi_saving_page_over(struct gi_saving *saving, int output)
{
    struct gi_output_progress *progress = &saving->progress[output];
    pthread_mutex_lock(&progress->lock);
    bool is_last = --progress->pages_left == 0;
    pthread_mutex_unlock(&progress->lock);
    if (!is_last)
        return;
    progress->is_ready = !progress->given_up && make_ready(saving, output);
    gi_writer_free(progress->writer);
    progress->writer = NULL;
    gi_table_free(&progress->table);
    bool is_checked = saving->plan->settings->purpose == GI_PURPOSE_CHECK;
    if (progress->is_ready && is_checked)
        saving->audience->inspect(saving->audience->context, output, progress->file.temporary);
    if (!progress->is_ready || is_checked) {
        leave(saving, output);
        return;
    }
    if (!replaces_input(saving, output))
        commit(saving, output);
    if (progress->outcome.written || replaces_input(saving, output))
        gi_replacing_settle(&saving->replacing, output, commit, saving);
}
