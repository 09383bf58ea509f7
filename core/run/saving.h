/* The life of each output file: opened by its first rows, and named after its last. */
#ifndef GI_CORE_RUN_SAVING_H
#define GI_CORE_RUN_SAVING_H

#include "core/resume/ledger.h"
#include "core/run/outcome.h"
#include "core/run/replacing.h"

/* Set the first five before gi_saving_start, and leave the rest zero. */
struct gi_saving {
    const struct gi_plan *plan;
    struct gi_ledger *ledger; /* NULL if no records are kept */
    const struct gi_audience *audience;
    void (*fail)(void *context, const char *file, const struct gi_error *err);
    void *context;

    struct gi_output_progress *progress;
    struct gi_replacing replacing;
    atomic_bool has_replaced;
};

void gi_saving_start(struct gi_saving *saving);
/* Discards whatever is unfinished, and tells what was written. */
void gi_saving_end(struct gi_saving *saving, struct gi_outcome *outcome);

/* With no rows, it only makes the file. Does nothing if the output has been given up. */
bool gi_saving_write(struct gi_saving *saving, const struct gi_job *job, struct gi_rows rows,
                     void *samples, struct gi_error *err);
/* Those of packing some of the job's rows. */
void gi_saving_add_counts(struct gi_saving *saving, const struct gi_job *job,
                          const uint64_t *counts);

/* For a table. Takes over the numbers of the job's frame. */
void gi_saving_add_numbers(struct gi_saving *saving, const struct gi_job *job, double *numbers);

/* Some of its rows will never come, so nothing may wait for them. */
void gi_saving_give_up(struct gi_saving *saving, int output);

/* To be called once for each of the output's jobs, failed or not. The last names the file. */
void gi_saving_page_over(struct gi_saving *saving, int output);

#endif
