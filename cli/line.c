/* gpuimg apply, convert and stats */
#include <stdlib.h>

#include "cli/cli.h"

static int print_pipeline(const struct cli_options *options)
{
    struct gi_pipeline pipeline;
    struct gi_messages errors = { 0 };
    char *text;
    enum gi_status status = gi_line_parse(&options->line, &pipeline, &text, &errors);
    cli_print_warnings(&pipeline.warnings, 0);
    for (size_t i = 0; i < errors.count; i++)
        cli_print_line(stderr, "", errors.lines[i]);
    if (status == GI_OK)
        fputs(text, stdout);
    free(text);
    gi_messages_free(&errors);
    gi_pipeline_free(&pipeline);
    return (int)status;
}

static int print_next_words(const struct cli_options *options)
{
    char *words = gi_line_next_words(&options->line);
    fputs(words, stdout);
    free(words);
    return GI_OK;
}

int cli_line(struct cli_options *options)
{
    if (options->complete)
        return print_next_words(options);
    options->settings.keeps_no_records = !options->settings.resume;
    return options->print ? print_pipeline(options) : cli_run(options);
}
