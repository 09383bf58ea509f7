#include "cli/cli.h"

static void read_pipeline(struct cli_options *options, const char *path,
                          struct gi_pipeline *pipeline, struct gi_failures *failures)
{
    struct gi_messages errors = { 0 };
    enum gi_status status = options->line.command
                                ? gi_line_parse(&options->line, pipeline, NULL, &errors)
                                : gi_pipeline_load(path, options->variables,
                                                   options->variable_count, pipeline, &errors);
    for (size_t i = 0; i < errors.count; i++) {
        struct gi_error err;
        gi_error_set(&err, status, "%s", errors.lines[i]);
        gi_failures_add(failures, NULL, &err);
    }
    gi_messages_free(&errors);
}

bool cli_read_pipelines(struct cli_options *options, struct gi_pipeline *pipelines,
                        struct gi_failures *failures)
{
    if (options->line.command)
        read_pipeline(options, NULL, pipelines, failures);
    for (int i = 0; i < options->operand_count; i++)
        read_pipeline(options, options->operands[i], &pipelines[i], failures);
    for (int i = 0; i < options->variable_count && failures->status != GI_BAD_FILE; i++) {
        const struct gi_variable *variable = &options->variables[i];
        struct gi_error err;
        if (variable->mentioned)
            continue;
        gi_error_set(
            &err, GI_BAD_USAGE, "%s: %s the command line's variable '%s'%s", pipelines->source,
            options->operand_count == 1 ? "the pipeline never mentions" : "no pipeline mentions",
            variable->name, gi_speller_hint(&variable->speller).chars);
        gi_failures_add(failures, NULL, &err);
    }
    return failures->status == GI_OK;
}
