/* The parsed command line, and the commands. Each command returns its exit code. */
#ifndef GI_CLI_CLI_H
#define GI_CLI_CLI_H

#include <stdio.h>

#include "core/base/json.h"
#include "core/compare/check.h"
#include "core/pipeline/line.h"
#include "core/pipeline/parse.h"

struct cli_options {
    char **operands; /* after the command, less options and variables */
    int operand_count;
    struct gi_line line; /* in place of operands, for a one-line command */
    struct gi_variable *variables;
    int variable_count;
    struct gi_settings settings; /* with every default filled in */
    struct gi_size bench_size;   /* --size; zero leaves it to the device */
    struct gi_override override;
    const char *junit_path, *html_path, *diff_folder, *report_path, *dataset;
    bool json, quiet, verbose, update, print, complete;
};

int cli_run(struct cli_options *options);
int cli_line(struct cli_options *options);
int cli_plan(struct cli_options *options);
int cli_check(struct cli_options *options);
int cli_compare(struct cli_options *options);
int cli_info(struct cli_options *options);
int cli_ops(struct cli_options *options);
int cli_devices(struct cli_options *options);
int cli_bench(struct cli_options *options);

/* ops.c */
void cli_print_op(const struct gi_op *op);

/* print.c. Control characters from file names never reach the terminal as they are. */
char *cli_printable(const char *string); /* the caller frees it */
void cli_print_line(FILE *stream, const char *prefix, const char *message);
int cli_print_error(const struct gi_error *err); /* returns its status */
void cli_print_failures(const struct gi_failures *failures);
void cli_print_warnings(const struct gi_messages *warnings, size_t first);
void cli_print_json(struct gi_json *json); /* and frees it */

/* Loads a pipeline for each operand or for the line, and lists what is wrong with them or with the
 * variables. Always call gi_pipeline_free on each. */
bool cli_read_pipelines(struct cli_options *options, struct gi_pipeline *pipelines,
                        struct gi_failures *failures);

#endif
