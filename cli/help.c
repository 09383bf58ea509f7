#include <stdlib.h>

#include "cli/command_line.h"
#include "core/pipeline/main_keys.h"

static void print_commands(FILE *stream)
{
    fputs("gpuimg runs image pipelines on a GPU or the CPU, with the same bytes from either.\n\n"
          "Usage: gpuimg COMMAND [OPTION...]\n\nCommands:\n",
          stream);
    for (const struct cli_command *command = cli_commands; command->name; command++) {
        char *usage = gi_sprintf("%s %s", command->name, command->operands);
        fprintf(stream, "  %-33s %s\n", usage, command->summary);
        free(usage);
    }
}

static void print_options(FILE *stream, unsigned commands)
{
    fputs("\nOptions:\n", stream);
    for (const struct cli_option *option = cli_option_table; option->name; option++) {
        if (!(option->commands & commands))
            continue;
        char letter[] = { '-', option->letter, ',', '\0' };
        char *usage = gi_sprintf("%s %s", option->name, option->value ? option->value : "");
        fprintf(stream, "  %3s %-17s %s\n", option->letter ? letter : "", usage, option->help);
        free(usage);
    }
}

void cli_print_help(FILE *stream, const struct cli_command *command)
{
    if (command) {
        fprintf(stream, "Usage: gpuimg %s [OPTION...]%s%s\n\n%s\n", command->name,
                command->operands[0] ? " " : "", command->operands, command->summary);
        if (command->takes_variables)
            fputs("NAME=VALUE sets the pipeline's variable ${NAME}.\n", stream);
        if (command->details)
            fputs(command->details, stream);
        print_options(stream, command->bit);
        return;
    }
    print_commands(stream);
    print_options(stream, CLI_EVERY_COMMAND);
    fputs(
        "\nExit codes: 0 done, 1 images differ, 2 bad command line or pipeline, 3 bad file,\n"
        "4 bad device or too little memory.\n"
        "gpuimg COMMAND --help shows one command's options; gpuimg ops lists what a step can do.\n",
        stream);
}

void cli_print_line_help(const struct cli_request *request)
{
    const struct gi_line *line = &request->options.line;
    for (int i = line->count - 1; i >= 0; i--) {
        struct gi_error err;
        const struct gi_op *op = gi_op_find(line->words[i].text, &err);
        if (op) {
            cli_print_op(op);
            return;
        }
    }
    cli_print_help(stdout, request->command);
    puts("\nOperations:");
    for (const struct gi_op *const *op = gi_ops; *op; op++) {
        char *usage = gi_op_usage(*op);
        if ((*op)->role != GI_ROLE_LOAD && (*op)->role != GI_ROLE_SAVE)
            printf("  %-26s %s\n", usage, (*op)->summary);
        free(usage);
    }
}

void cli_print_version(void)
{
    printf("gpuimg %s (%s CUDA)\n", GI_VERSION, GI_WITH_CUDA ? "with" : "without");
}
