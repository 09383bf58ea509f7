/* A run's progress on standard error: one line that changes on a terminal, or a plain line now and
 * then in a log. */
#ifndef GI_CLI_PROGRESS_H
#define GI_CLI_PROGRESS_H

#include "cli/cli.h"
#include "core/run/outcome.h"

struct cli_progress {
    bool on_terminal, is_shown;
    double start, interval, due;
    FILE *table; /* for standard output, once it is whole */
};

/* Also catches the signals that ask a run to stop. */
struct gi_callbacks cli_progress_start(struct cli_progress *progress,
                                       const struct cli_options *options);
void cli_progress_clear(struct cli_progress *progress);

/* Call it after the run. A reader may close its pipe early, as head does. */
bool cli_print_table(struct cli_progress *progress, struct gi_error *err);

#endif
