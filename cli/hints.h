#ifndef GI_CLI_HINTS_H
#define GI_CLI_HINTS_H

#include "core/plan/plan.h"

/* Prints the advice of the plan's kernels, once for each step. A hint is no warning: nothing is
 * wrong, so it is in no report, and --strict ignores it. */
void cli_print_hints(const struct gi_plan *plan);

#endif
