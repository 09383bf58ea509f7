#include "core/resume/resume.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/fs/paths.h"
#include "core/resume/fingerprint.h"
#include "core/resume/journal.h"

struct review {
    struct gi_plan *plan;
    struct gi_transaction *transaction;
    uint64_t *pipeline_hashes;         /* by step */
    struct gi_resume_records *records; /* by folder; each is read when first needed */
    bool *is_read;
    struct gi_stamp *originals; /* by output: of its input, if these steps have replaced that */
    struct gi_error *err;
};

static const struct gi_resume_records *records_in(struct review *review, int folder)
{
    if (!review->is_read[folder] && !gi_journal_read(review->transaction->folders[folder].path,
                                                     &review->records[folder], review->err))
        return NULL;
    review->is_read[folder] = true;
    return &review->records[folder];
}

static bool is_pipeline_of_a_sink(const struct review *review, uint64_t pipeline_hash)
{
    for (int i = 0; i < review->plan->graph.sink_count; i++)
        if (review->pipeline_hashes[review->plan->graph.sinks[i].step] == pipeline_hash)
            return true;
    return false;
}

static bool refuse_own_output(struct review *review, int file)
{
    const struct gi_input *input = &review->plan->inputs.files[file];
    char *path = gi_path_folder(input->resolved);
    const struct gi_output_folder *folder = gi_transaction_find(review->transaction, path);
    free(path);
    if (!folder || !input->was_found)
        return true;
    const struct gi_resume_records *records =
        records_in(review, (int)(folder - review->transaction->folders));
    if (!records)
        return false;
    const struct gi_resume_record *record =
        gi_resume_record_of(gi_resume_records_named(*records, gi_path_name(input->resolved)),
                            gi_stamp_of(input->image.identity), NULL);
    if (!record || record->replaced.size > 0 ||
        !is_pipeline_of_a_sink(review, record->pipeline_hash))
        return true;
    gi_error_set(
        review->err, GI_BAD_USAGE,
        "%s is an earlier run's output of this pipeline: save elsewhere, or narrow what is "
        "loaded",
        input->image.path);
    const struct gi_pipeline *pipeline = review->plan->pipeline;
    return gi_step_blame(pipeline, &pipeline->steps[input->step], "path", review->err);
}

/* An output that replaces an input hashes only the path of that input, since the output is its
 * later state. Other outputs hash the stamp that it had before it was replaced. */
static struct gi_fingerprint *fingerprint(const struct review *review, bool for_replacing)
{
    const struct gi_plan *plan = review->plan;
    struct gi_fingerprint *files = GI_NEW(struct gi_fingerprint, (size_t)plan->inputs.file_count);
    for (int file = 0; file < plan->inputs.file_count; file++) {
        int output = plan->outputs.replacing[file];
        bool is_gone = output >= 0 && review->originals[output].size > 0;
        struct gi_stamp stamp = is_gone ? review->originals[output]
                                        : gi_stamp_of(plan->inputs.files[file].image.identity);
        uint64_t hash = gi_hash_string(0, plan->inputs.files[file].resolved);
        if (output < 0 || !for_replacing)
            hash = gi_hash_number(gi_hash_number(hash, stamp.size), (uint64_t)stamp.modified_ns) +
                   plan->inputs.files[file].image.linked_stamp +
                   plan->inputs.files[file].image.is_read_anew;
        bool is_at_stake = output >= 0 && plan->outputs.all[output].state != GI_OUTPUT_FAILED;
        files[file] = (struct gi_fingerprint){ hash, for_replacing ? is_at_stake : is_gone };
    }
    struct gi_fingerprint *outputs = gi_fingerprint_outputs(plan, files);
    free(files);
    return outputs;
}

/* Looks back through the file's history, as other steps or frames may have gone into it since. */
static bool resume_replacement(struct review *review, int number)
{
    struct gi_output *output = &review->plan->outputs.all[number];
    struct gi_transaction_entry *entry = &review->transaction->entries[number];
    const char *folder = review->transaction->folders[entry->folder].path;
    struct gi_resume_records named =
        gi_resume_records_named(review->records[entry->folder], gi_path_name(output->resolved));
    struct gi_stamp now = gi_stamp_of(review->plan->inputs.files[entry->replaces].image.identity);
    bool had_the_pipeline = false;
    for (const struct gi_resume_record *record = gi_resume_record_of(named, now, NULL);
         record && record->replaced.size > 0;
         record = gi_resume_record_of(named, record->replaced, record)) {
        had_the_pipeline |= record->pipeline_hash == entry->pipeline_hash;
        if (record->fingerprint == entry->fingerprint) {
            output->state = GI_OUTPUT_UP_TO_DATE;
            review->originals[number] = record->replaced;
            return true;
        }
    }
    for (size_t i = 0; i < named.count && !had_the_pipeline && !entry->leftover; i++) {
        const struct gi_resume_record *record = &named.all[i];
        if (record->fingerprint == entry->fingerprint && gi_stamps_equal(record->replaced, now) &&
            gi_journal_has_part(folder, record)) {
            output->state = GI_OUTPUT_READY;
            entry->leftover = gi_state_part(folder, record->run, record->part);
        }
    }
    return !had_the_pipeline ||
           gi_fail(review->err, GI_BAD_FILE,
                   "%s: these steps have already replaced it, and their other inputs have changed "
                   "since; to apply them once more, run without --resume",
                   output->path);
}

static bool review_replacements(struct review *review)
{
    struct gi_plan *plan = review->plan;
    bool *omitted = GI_NEW(bool, (size_t)plan->pipeline->step_count);
    for (int file = 0; file < plan->inputs.file_count; file++)
        omitted[plan->inputs.files[file].step] |= plan->outputs.replacing[file] >= 0;
    uint64_t *pipeline_hashes = gi_hash_pipelines(plan->pipeline, omitted);
    struct gi_fingerprint *prints = fingerprint(review, true);
    bool ok = true, inputs_must_stay = false; /* for an output that a bad file holds up */
    for (int i = 0; i < plan->outputs.count; i++)
        inputs_must_stay |= plan->outputs.all[i].state == GI_OUTPUT_FAILED && prints[i].marked;
    for (int i = 0; i < plan->outputs.count && ok; i++) {
        struct gi_transaction_entry *entry = &review->transaction->entries[i];
        struct gi_output *output = &plan->outputs.all[i];
        if (entry->replaces < 0 || output->state == GI_OUTPUT_FAILED)
            continue;
        entry->fingerprint = prints[i].hash;
        entry->pipeline_hash = pipeline_hashes[output->sink->step];
        ok = !plan->settings->resume || resume_replacement(review, i);
        if (inputs_must_stay && output->state != GI_OUTPUT_UP_TO_DATE)
            output->state = GI_OUTPUT_FAILED;
    }
    free(prints);
    free(pipeline_hashes);
    free(omitted);
    return ok;
}

/* An input is replaced only after every output that reads it is made. So such an output was made,
 * and has been changed or deleted since. */
static bool resume_output(struct review *review, int number, bool lost_an_input,
                          struct gi_messages *warnings)
{
    struct gi_output *output = &review->plan->outputs.all[number];
    const struct gi_transaction_entry *entry = &review->transaction->entries[number];
    struct gi_file_identity identity = { 0 };
    bool may_be_made = entry->replaces < 0 && gi_file_identify(output->resolved, &identity);
    const struct gi_resume_record *record = gi_resume_record_of(
        gi_resume_records_named(review->records[entry->folder], gi_path_name(output->resolved)),
        gi_stamp_of(identity), NULL);
    bool is_made = record && record->fingerprint == entry->fingerprint;
    if (is_made || (lost_an_input && may_be_made))
        output->state = GI_OUTPUT_UP_TO_DATE;
    if (!is_made && lost_an_input && may_be_made)
        gi_messages_add(warnings, "%s is left as it is: its input has since been replaced",
                        output->path);
    return !lost_an_input || may_be_made ||
           gi_fail(review->err, GI_BAD_FILE,
                   "%s: cannot be made by --resume: these steps have already replaced its input",
                   output->path);
}

static bool review_outputs(struct review *review, struct gi_messages *warnings)
{
    const struct gi_plan *plan = review->plan;
    struct gi_fingerprint *prints = fingerprint(review, false);
    bool ok = true;
    for (int i = 0; i < plan->outputs.count && ok; i++) {
        struct gi_transaction_entry *entry = &review->transaction->entries[i];
        if (entry->replaces < 0) {
            entry->fingerprint = prints[i].hash + plan->outputs.all[i].is_made_anew;
            entry->pipeline_hash = review->pipeline_hashes[plan->outputs.all[i].sink->step];
        }
        if (plan->settings->resume && plan->outputs.all[i].state == GI_OUTPUT_DUE)
            ok = resume_output(review, i, prints[i].marked, warnings);
    }
    free(prints);
    return ok;
}

static bool review_all(struct review *review, struct gi_messages *warnings)
{
    const struct gi_plan *plan = review->plan;
    for (int file = 0; file < plan->inputs.file_count; file++)
        if (!refuse_own_output(review, file))
            return false;
    for (int folder = 0; folder < review->transaction->folder_count && plan->settings->resume;
         folder++) {
        if (!records_in(review, folder))
            return false;
        gi_journal_sweep(review->transaction->folders[folder].path, review->records[folder]);
    }
    return (!plan->outputs.replaces_inputs || review_replacements(review)) &&
           review_outputs(review, warnings);
}

bool gi_resume_review(struct gi_plan *plan, struct gi_transaction *transaction,
                      struct gi_messages *warnings, struct gi_error *err)
{
    struct review review = { .plan = plan,
                             .transaction = transaction,
                             .pipeline_hashes = gi_hash_pipelines(plan->pipeline, NULL),
                             .records = GI_NEW(struct gi_resume_records,
                                               (size_t)transaction->folder_count),
                             .is_read = GI_NEW(bool, (size_t)transaction->folder_count),
                             .originals = GI_NEW(struct gi_stamp, (size_t)plan->outputs.count),
                             .err = err };
    bool ok = review_all(&review, warnings);
    for (int folder = 0; folder < transaction->folder_count; folder++)
        gi_resume_records_free(&review.records[folder]);
    free(review.pipeline_hashes);
    free(review.records);
    free(review.is_read);
    free(review.originals);
    return ok;
}
