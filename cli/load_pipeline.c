#include "cli/cli.h"

enum gi_status cli_load_pipeline(struct cli_options *options, struct gi_pipeline *pipeline)
{
    struct gi_messages errors = { 0 };
    enum gi_status status = gi_pipeline_load(options->operands[0], options->variables,
                                             options->variable_count, pipeline, &errors);
    for (int i = 0; i < options->variable_count; i++) {
        const struct gi_variable *variable = &options->variables[i];
        if (variable->mentioned)
            continue;
        gi_messages_add(
            &errors, "%s: the pipeline never mentions the command line's variable '%s'%s",
            pipeline->source, variable->name, gi_speller_hint(&variable->speller).chars);
        status = GI_BAD_USAGE;
    }
    cli_print_errors(&errors);
    gi_messages_free(&errors);
    return status;
}
