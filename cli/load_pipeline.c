#include "cli/cli.h"

enum gi_status cli_read_pipelines(struct cli_options *options, struct gi_pipeline *pipelines,
                                  struct gi_messages *errors)
{
    enum gi_status worst = GI_OK;
    for (int i = 0; i < options->operand_count; i++) {
        enum gi_status status = gi_pipeline_load(options->operands[i], options->variables,
                                                 options->variable_count, &pipelines[i], errors);
        worst = GI_MAX(worst, status);
    }
    for (int i = 0; i < options->variable_count; i++) {
        const struct gi_variable *variable = &options->variables[i];
        if (variable->mentioned)
            continue;
        gi_messages_add(errors, "%s: %s the command line's variable '%s'%s", pipelines->source,
                        options->operand_count == 1 ? "the pipeline never mentions"
                                                    : "no pipeline mentions",
                        variable->name, gi_speller_hint(&variable->speller).chars);
        worst = GI_BAD_USAGE;
    }
    return worst;
}

enum gi_status cli_load_pipeline(struct cli_options *options, struct gi_pipeline *pipeline)
{
    struct gi_messages errors = { 0 };
    enum gi_status status = cli_read_pipelines(options, pipeline, &errors);
    cli_print_errors(&errors);
    gi_messages_free(&errors);
    return status;
}
