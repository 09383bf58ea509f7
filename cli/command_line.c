/* Not getopt_long, which prints its own errors and takes abbreviations that a new option breaks. */
#include "cli/command_line.h"

#include <unistd.h>

#include "cli/slurm.h"
#include "core/base/memory.h"

struct parser {
    char **argv, **rest; /* ends with NULL */
    uint64_t typed;      /* bit i: cli_option_table[i] */
    struct cli_request *request;
    struct gi_error *err;
};

static uint64_t bit_of(const struct cli_option *option)
{
    return 1ull << (option - cli_option_table);
}

static void add_word(struct parser *parser, const char *text, int role)
{
    struct gi_line *line = &parser->request->options.line;
    *GI_APPEND(line->words, line->count) =
        (struct gi_word){ text, (int)(parser->rest - parser->argv) - 1, role };
}

static bool apply_value(struct parser *parser, const struct cli_option *option, const char *origin,
                        const char *value)
{
    if (option->role) {
        add_word(parser, value, option->role);
        return true;
    }
    if (!option->apply) {
        *(const char **)((char *)parser->request + option->field) = value;
        return value[0] || gi_fail(parser->err, GI_BAD_USAGE, "%s must be a path, not ''", origin);
    }
    const char *wanted = option->apply(parser->request, value);
    return !wanted ||
           gi_fail(parser->err, GI_BAD_USAGE, "%s must be %s, not '%s'", origin, wanted, value);
}

/* `attached` is a value in the same argument, or NULL. */
static bool take_option(struct parser *parser, const struct cli_option *option,
                        const char *attached)
{
    parser->typed |= bit_of(option);
    if (!option->value) {
        *((bool *)parser->request + option->field) = true;
        return !attached || gi_fail(parser->err, GI_BAD_USAGE, "%s takes no value", option->name);
    }
    if (!attached && (!*parser->rest || strncmp(*parser->rest, "--", 2) == 0))
        return gi_fail(parser->err, GI_BAD_USAGE, "%s needs a value: %s", option->name,
                       option->help);
    return apply_value(parser, option, option->name, attached ? attached : *parser->rest++);
}

static bool refuse_unknown(struct parser *parser, const char *kind,
                           const struct gi_speller *speller)
{
    return gi_fail(parser->err, GI_BAD_USAGE, "unknown %s '%s'%s", kind, speller->typed,
                   speller->nearest[0] ? gi_speller_hint(speller).chars : "; see gpuimg --help");
}

static bool refuse_option(struct parser *parser, const char *argument)
{
    char *name = gi_copy_part(argument, strcspn(argument, "="));
    /* Without the dashes, which would make all options look somewhat alike. */
    struct gi_speller speller = { .typed = name + strspn(name, "-") };
    struct gi_speller dashed = { .typed = name };
    for (const struct cli_option *option = cli_option_table; option->name; option++)
        if (gi_speller_offer(&speller, option->name + 2))
            snprintf(dashed.nearest, sizeof dashed.nearest, "%s", option->name);
    refuse_unknown(parser, "option", &dashed);
    free(name);
    return false;
}

static bool take_long_option(struct parser *parser, const char *argument)
{
    size_t length = strcspn(argument, "=");
    for (const struct cli_option *option = cli_option_table; option->name; option++)
        if (strlen(option->name) == length && strncmp(option->name, argument, length) == 0)
            return take_option(parser, option, argument[length] ? argument + length + 1 : NULL);
    return refuse_option(parser, argument);
}

static bool take_letters(struct parser *parser, const char *argument)
{
    for (const char *at = argument + 1; *at; at++) {
        const struct cli_option *option = cli_option_table;
        while (option->name && option->letter != *at)
            option++;
        if (!option->name)
            return refuse_option(parser, argument);
        if (option->value)
            return take_option(parser, option, at[1] ? at + 1 + (at[1] == '=') : NULL);
        take_option(parser, option, NULL);
    }
    return true;
}

static bool take_word(struct parser *parser, char *word)
{
    struct cli_request *request = parser->request;
    if (request->options.line.command) {
        add_word(parser, word, GI_WORD_PLAIN);
        return true;
    }
    if (request->command) {
        *GI_APPEND(request->options.operands, request->options.operand_count) = word;
        return true;
    }
    struct gi_speller speller = { .typed = word };
    for (const struct cli_command *command = cli_commands; command->name; command++) {
        if (strcmp(command->name, word) == 0) {
            request->command = command;
            request->options.line.command = command->line;
            return true;
        }
        gi_speller_offer(&speller, command->name);
    }
    if (!speller.nearest[0] && strchr(word, '.'))
        return gi_fail(parser->err, GI_BAD_USAGE,
                       "unknown command '%s'; to run a pipeline, type gpuimg run %s", word, word);
    return refuse_unknown(parser, "command", &speller);
}

static bool take_arguments(struct parser *parser)
{
    bool ok = true, options_ended = false;
    while (ok && *parser->rest) {
        char *argument = *parser->rest++;
        if (options_ended || argument[0] != '-' || !argument[1] ||
            gi_line_expects_value(&parser->request->options.line, argument))
            ok = take_word(parser, argument);
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else if (argument[1] == '-')
            ok = take_long_option(parser, argument);
        else
            ok = take_letters(parser, argument);
    }
    return ok;
}

static bool is_assignment(const char *operand)
{
    const char *equals = strchr(operand, '=');
    return equals && gi_is_variable_name(operand, (size_t)(equals - operand));
}

/* When every operand reads as NAME=VALUE, the first that names a file is the pipeline. */
static const char *pipeline_in_disguise(const struct cli_options *options)
{
    for (int i = 0; i < options->operand_count; i++)
        if (!is_assignment(options->operands[i]))
            return NULL;
    for (int i = 0; i < options->operand_count; i++)
        if (access(options->operands[i], F_OK) == 0)
            return options->operands[i];
    return NULL;
}

static void split_off_variables(struct cli_options *options)
{
    const char *pipeline = pipeline_in_disguise(options);
    int kept = 0;
    for (int i = 0; i < options->operand_count; i++) {
        char *operand = options->operands[i];
        if (operand == pipeline || !is_assignment(operand)) {
            options->operands[kept++] = operand;
            continue;
        }
        size_t length = strcspn(operand, "=");
        *GI_APPEND(options->variables, options->variable_count) =
            (struct gi_variable){ gi_copy_part(operand, length), .value = operand + length + 1 };
    }
    options->operand_count = kept;
}

static bool check_operands(struct parser *parser)
{
    const struct cli_command *command = parser->request->command;
    struct cli_options *options = &parser->request->options;
    if (command->takes_variables)
        split_off_variables(options);
    if (options->operand_count + options->line.count < command->min_operands)
        return gi_fail(parser->err, GI_BAD_USAGE, "too few arguments; usage: gpuimg %s %s",
                       command->name, command->operands);
    if (options->operand_count > command->max_operands)
        return gi_fail(parser->err, GI_BAD_USAGE, "unexpected argument '%s'; usage: gpuimg %s %s",
                       options->operands[command->max_operands], command->name, command->operands);
    return true;
}

/* Refuses an option that the command does not take, or gives an absent one its variable's value. */
static bool settle_option(struct parser *parser, const struct cli_option *option)
{
    const struct cli_command *command = parser->request->command;
    bool applies = option->commands & command->bit;
    if (parser->typed & bit_of(option))
        return applies || option->is_setting ||
               gi_fail(parser->err, GI_BAD_USAGE, "%s does not take %s", command->name,
                       option->name);
    const char *value = applies && option->variable ? getenv(option->variable) : NULL;
    return !value || !value[0] || apply_value(parser, option, option->variable, value);
}

bool cli_parse(char **argv, struct cli_request *request, struct gi_error *err)
{
    *request = (struct cli_request){ 0 };
    struct parser parser = { .argv = argv, .rest = argv + 1, .request = request, .err = err };
    if (!take_arguments(&parser))
        return false;
    if (request->help || request->version)
        return true;
    if (!request->command)
        return gi_fail(err, GI_BAD_USAGE, "a command is missing; see gpuimg --help");
    for (const struct cli_option *option = cli_option_table; option->name; option++)
        if (!settle_option(&parser, option))
            return false;
    request->options.verbose &= !request->options.quiet;
    struct gi_settings *settings = &request->options.settings;
    return check_operands(&parser) && cli_default_settings(settings, err) &&
           (!request->shard_from_slurm || cli_slurm_shard(&settings->shard, err));
}

void cli_request_free(struct cli_request *request)
{
    for (int i = 0; i < request->options.variable_count; i++)
        free((char *)request->options.variables[i].name);
    free(request->options.variables);
    free(request->options.operands);
    free(request->options.line.words);
}
