/* Sets up and reports comparisons, for `compare` and `check`. */
#ifndef GI_CLI_VERDICTS_H
#define GI_CLI_VERDICTS_H

#include "cli/cli.h"

struct gi_comparing cli_comparing(const struct cli_options *options);

/* Prints the list, writes the reports, frees the list, and gives the exit code. */
int cli_report_verdicts(const struct cli_options *options, const char *command,
                        struct gi_comparisons *list);

#endif
