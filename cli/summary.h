/* The summary of a run, as one line and as JSON. */
#ifndef GI_CLI_SUMMARY_H
#define GI_CLI_SUMMARY_H

#include "cli/cli.h"
#include "core/run/run.h"

struct cli_timing {
    double planning, total;
};

void cli_print_summary(const struct cli_options *options, const struct gi_run *run,
                       struct cli_timing timing);

/* Also works for a run that failed before it was planned. */
bool cli_write_report(const struct cli_options *options, const struct gi_run *run,
                      struct cli_timing timing, struct gi_error *err);

#endif
