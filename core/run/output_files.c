#include "core/run/output_files.h"

#include "core/base/memory.h"
#include "core/formats/registry.h"
#include "core/fs/file_bytes.h"
#include "core/plan/budget.h"
#include "core/run/table.h"
#include "core/run/warnings.h"

/* About this many compressed files are open at a time, and divide the budget. */
enum { REORDER_BUFFERS = 4 };

struct gi_output_progress {
    pthread_mutex_t lock;
    struct gi_output_file file;
    struct gi_writer *writer;
    struct gi_table *table; /* instead, for a table */
    int pages_left;
    bool given_up;
    bool is_ready; /* complete and recorded, but not yet renamed */
    struct gi_output_outcome outcome;
};

static void leave(struct gi_output_files *files, int output)
{
    gi_output_file_discard(&files->progress[output].file);
    if (files->transaction)
        gi_transaction_leave(files->transaction, output);
}

static bool replaces_input(const struct gi_output_files *files, int output)
{
    return files->transaction && files->transaction->entries[output].replaces >= 0;
}

static bool is_printed(const struct gi_output_files *files, int output)
{
    return files->transaction && gi_is_standard_output(files->plan->outputs.all[output].path);
}

static void commit(void *context, int output)
{
    struct gi_output_files *files = context;
    struct gi_output_progress *progress = &files->progress[output];
    struct gi_error err;
    progress->outcome.written =
        is_printed(files, output)
            ? files->callbacks->print(files->callbacks->context, progress->file.temporary, &err)
            : gi_output_file_commit(&progress->file, files->plan->settings->sync, &err);
    if (!progress->outcome.written)
        files->fail(files->context, progress->file.name, &err);
    if (replaces_input(files, output))
        files->has_replaced = true;
    if (progress->outcome.written || !replaces_input(files, output))
        leave(files, output);
}

static void adopt_leftover(struct gi_output_files *files, int number)
{
    const struct gi_output *output = &files->plan->outputs.all[number];
    struct gi_output_progress *progress = &files->progress[number];
    progress->file = (struct gi_output_file){ output->path, output->resolved,
                                              gi_copy(files->transaction->entries[number].leftover),
                                              -1, output->layout.format->folder_markers };
    progress->is_ready = true;
    files->has_replaced = true;
    gi_replacing_settle(&files->replacing, number, commit, files);
}

void gi_output_files_start(struct gi_output_files *files)
{
    const struct gi_outputs *outputs = &files->plan->outputs;
    files->progress = GI_NEW(struct gi_output_progress, (size_t)outputs->count);
    gi_replacing_start(&files->replacing, files->plan);
    for (int i = 0; i < outputs->count; i++) {
        pthread_mutex_init(&files->progress[i].lock, NULL);
        files->progress[i].pages_left = outputs->all[i].layout.page_count;
        if (outputs->all[i].state == GI_OUTPUT_READY)
            adopt_leftover(files, i);
        else if (outputs->all[i].state != GI_OUTPUT_DUE)
            leave(files, i);
    }
}

void gi_output_files_end(struct gi_output_files *files, struct gi_outcome *outcome)
{
    outcome->output_count = files->plan->outputs.count;
    outcome->outputs = GI_NEW(struct gi_output_outcome, (size_t)files->plan->outputs.count);
    for (int i = 0; i < files->plan->outputs.count; i++) {
        struct gi_output_progress *progress = &files->progress[i];
        gi_writer_free(progress->writer);
        gi_table_free(progress->table);
        progress->table = NULL;
        /* Its input may have been replaced already, so leave the file for --resume to rename. */
        if (progress->is_ready && files->has_replaced)
            free(progress->file.temporary);
        else
            gi_output_file_discard(&progress->file);
        pthread_mutex_destroy(&progress->lock);
        outcome->outputs[i] = progress->outcome;
    }
    gi_replacing_end(&files->replacing);
    free(files->progress);
}

static bool create_file(struct gi_output_files *files, int number, struct gi_error *err)
{
    const struct gi_output *output = &files->plan->outputs.all[number];
    const struct gi_settings *settings = files->plan->settings;
    struct gi_output_file *file = &files->progress[number].file;
    file->markers = output->layout.format->folder_markers;
    if (settings->purpose == GI_PURPOSE_CHECK || is_printed(files, number))
        return gi_output_file_create_in(file, settings->scratch_folder, err);
    return files->transaction ? gi_transaction_create(files->transaction, number, file, err)
                              : gi_output_file_create(file, output->path, output->resolved, err);
}

static bool open_output(struct gi_output_files *files, int number, struct gi_error *err)
{
    struct gi_output_progress *progress = &files->progress[number];
    const struct gi_output *output = &files->plan->outputs.all[number];
    size_t reorder =
        gi_budget(files->plan->settings->memory_bytes, GI_BUDGET_REORDER) / REORDER_BUFFERS;
    bool is_created = create_file(files, number, err);
    if (is_created && output->layout.format->table)
        progress->table = gi_table_open(files->plan, output, progress->file.fd, reorder);
    else if (is_created)
        progress->writer =
            gi_writer_open(progress->file.fd, progress->file.name, &output->layout, reorder, err);
    progress->given_up = !progress->writer && !progress->table;
    return !progress->given_up;
}

bool gi_output_write(struct gi_output_files *files, const struct gi_job *job, struct gi_rows rows,
                     void *samples, struct gi_error *err)
{
    struct gi_output_progress *progress = &files->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    bool ok = progress->writer || progress->given_up || open_output(files, job->output, err);
    struct gi_writer *writer = progress->given_up ? NULL : progress->writer;
    pthread_mutex_unlock(&progress->lock);
    return writer && rows.count > 0 ? gi_writer_write(writer, job->page, rows, samples, err) : ok;
}

void gi_output_add_range(struct gi_output_files *files, const struct gi_job *job,
                         struct gi_used_range range)
{
    struct gi_output_progress *progress = &files->progress[job->output];
    range.page = job->page;
    pthread_mutex_lock(&progress->lock);
    struct gi_used_range *place =
        GI_APPEND(progress->outcome.ranges, progress->outcome.range_count);
    for (; place > progress->outcome.ranges && place[-1].page > range.page; place--)
        place[0] = place[-1];
    *place = range;
    pthread_mutex_unlock(&progress->lock);
}

void gi_output_add_counts(struct gi_output_files *files, const struct gi_job *job,
                          const uint64_t *counts)
{
    struct gi_output_progress *progress = &files->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    for (int i = 0; i < GI_PACK_COUNTS; i++)
        progress->outcome.counts[i] += counts[i];
    pthread_mutex_unlock(&progress->lock);
}

bool gi_output_add_records(struct gi_output_files *files, const struct gi_job *job,
                           const struct gi_records *records, struct gi_error *err)
{
    struct gi_output_progress *progress = &files->progress[job->output];
    pthread_mutex_lock(&progress->lock);
    bool ok = progress->table || progress->given_up || open_output(files, job->output, err);
    struct gi_table *table = progress->given_up ? NULL : progress->table;
    pthread_mutex_unlock(&progress->lock);
    return table ? gi_table_add(table, job->page, records, err) : ok;
}

void gi_output_give_up(struct gi_output_files *files, int output)
{
    struct gi_output_progress *progress = &files->progress[output];
    pthread_mutex_lock(&progress->lock);
    progress->given_up = true;
    if (progress->writer)
        gi_writer_abandon(progress->writer);
    if (progress->table)
        gi_table_abandon(progress->table);
    pthread_mutex_unlock(&progress->lock);
}

static bool spare_valid_samples(const struct gi_output *output, struct gi_output_progress *progress,
                                struct gi_error *err)
{
    if (!output->inherits_nodata || progress->outcome.counts[GI_PACKED_AS_NODATA] == 0)
        return true;
    const struct gi_encoder *encoder = output->layout.format->encoder;
    progress->outcome.is_untagged = encoder->untag_nodata != NULL;
    return !encoder->untag_nodata ||
           encoder->untag_nodata(progress->file.fd, progress->file.name, err);
}

/* Under --strict, an output that gives a warning must give it again after --resume. */
static bool gets_record(const struct gi_output_files *files, int output)
{
    const struct gi_plan *plan = files->plan;
    return files->transaction && !is_printed(files, output) &&
           (!plan->settings->strict || replaces_input(files, output) ||
            !gi_output_has_losses(plan, output, &files->progress[output].outcome));
}

/* The resume record is written before the rename, so every output has its record. */
static bool make_ready(struct gi_output_files *files, int output)
{
    struct gi_output_progress *progress = &files->progress[output];
    struct gi_error err;
    bool ok = (progress->writer ? gi_writer_finish(progress->writer, &err)
                                : gi_table_finish(progress->table, &err)) &&
              spare_valid_samples(&files->plan->outputs.all[output], progress, &err) &&
              gi_output_file_close(&progress->file, files->plan->settings->sync, &err) &&
              (!gets_record(files, output) ||
               gi_transaction_record(files->transaction, output, &progress->file, &err));
    if (!ok)
        files->fail(files->context, files->plan->outputs.all[output].path, &err);
    return ok;
}

void gi_output_page_over(struct gi_output_files *files, int output)
{
    struct gi_output_progress *progress = &files->progress[output];
    pthread_mutex_lock(&progress->lock);
    bool is_last = --progress->pages_left == 0;
    pthread_mutex_unlock(&progress->lock);
    if (!is_last)
        return;
    progress->is_ready = !progress->given_up && make_ready(files, output);
    gi_writer_free(progress->writer);
    progress->writer = NULL;
    gi_table_free(progress->table);
    progress->table = NULL;
    bool is_checked = files->plan->settings->purpose == GI_PURPOSE_CHECK;
    if (progress->is_ready && is_checked)
        files->callbacks->inspect(files->callbacks->context, output, progress->file.temporary);
    if (!progress->is_ready || is_checked) {
        leave(files, output);
        return;
    }
    if (!replaces_input(files, output))
        commit(files, output);
    if (progress->outcome.written || replaces_input(files, output))
        gi_replacing_settle(&files->replacing, output, commit, files);
}
