/* gpuimg compare */
#include "cli/verdicts.h"
#include "core/compare/paths.h"

int cli_compare(struct cli_options *options)
{
    struct gi_comparing comparing = cli_comparing(options);
    struct gi_comparisons list = { 0 };
    gi_compare_paths(&comparing, options->operands[0], options->operands[1],
                     &options->override.tolerance, &list);
    return cli_report_verdicts(options, "gpuimg compare", &list);
}
