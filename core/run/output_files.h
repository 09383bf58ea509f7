/* The output files of a run. Each is created by its first rows, and renamed into place after its
 * last. */
#ifndef GI_CORE_RUN_OUTPUT_FILES_H
#define GI_CORE_RUN_OUTPUT_FILES_H

#include "core/resume/transaction.h"
#include "core/run/outcome.h"
#include "core/run/replacing.h"

/* Set the first five before gi_output_files_start, and leave the rest zero. */
struct gi_output_files {
    const struct gi_plan *plan;
    struct gi_transaction *transaction; /* NULL if no records are kept */
    const struct gi_callbacks *callbacks;
    void (*fail)(void *context, const char *file, const struct gi_error *err);
    void *context;

    struct gi_output_progress *progress;
    struct gi_replacing replacing;
    atomic_bool has_replaced;
};

void gi_output_files_start(struct gi_output_files *files);
/* Discards whatever is unfinished, and tells what was written. */
void gi_output_files_end(struct gi_output_files *files, struct gi_outcome *outcome);

/* With no rows, it only creates the file. Does nothing if the output has been given up. */
bool gi_output_write(struct gi_output_files *files, const struct gi_job *job, struct gi_rows rows,
                     void *samples, struct gi_error *err);
/* Adds the counts of NaN, clipped samples and so on from packing some of the job's rows. */
void gi_output_add_counts(struct gi_output_files *files, const struct gi_job *job,
                          const uint64_t *counts);
/* It sets the range's page. */
void gi_output_add_range(struct gi_output_files *files, const struct gi_job *job,
                         struct gi_used_range range);

/* For a table: adds the rows of the job's frame. */
bool gi_output_add_records(struct gi_output_files *files, const struct gi_job *job,
                           const struct gi_records *records, struct gi_error *err);

/* Says that some rows will never come, so that no thread waits for them. */
void gi_output_give_up(struct gi_output_files *files, int output);

/* Call once for each of the output's jobs, failed or not. The last call renames the file. */
void gi_output_page_over(struct gi_output_files *files, int output);

#endif
