/* The tables of commands and options, which drive both parsing and help. */
#ifndef GI_CLI_COMMAND_LINE_H
#define GI_CLI_COMMAND_LINE_H

#include <stdio.h>

#include "cli/cli.h"

enum cli_command_bit {
    CLI_RUN = 1 << 0,
    CLI_PLAN = 1 << 1,
    CLI_INFO = 1 << 2,
    CLI_OPS = 1 << 3,
    CLI_DEVICES = 1 << 4,
    CLI_BENCH = 1 << 5,
    CLI_CHECK = 1 << 6,
    CLI_COMPARE = 1 << 7,
    CLI_APPLY = 1 << 8,
    CLI_CONVERT = 1 << 9,
    CLI_STATS = 1 << 10,
    CLI_LINES = CLI_APPLY | CLI_CONVERT | CLI_STATS,
    CLI_EVERY_COMMAND = 0xffff,
};

struct cli_command {
    const char *name;
    unsigned bit;
    int (*run)(struct cli_options *options);
    const char *operands; /* as the usage line shows them */
    int min_operands, max_operands;
    bool takes_variables;
    const char *summary;
    enum gi_line_command line;
    const char *details; /* for its own help; may be NULL */
};

/* All that a command line asks for. */
struct cli_request {
    const struct cli_command *command; /* NULL only with `help` or `version` */
    struct cli_options options;
    bool help, version, shard_from_slurm;
};

struct cli_option {
    const char *name;  /* with its two dashes */
    char letter;       /* or 0 */
    const char *value; /* as help shows it; NULL for a switch */
    unsigned commands;
    /* Describes the machine, so commands that have no use for it let it pass: a script can then
     * give the same ones to every command. */
    bool is_setting;
    const char *variable; /* of the environment, that gives the default */
    /* Returns NULL, or what the value must be. */
    const char *(*apply)(struct cli_request *request, const char *value);
    size_t field; /* without `apply`: the offset in the request of a switch's bool, or of a path */
    int role;     /* if not 0, the value is a word of a one-line command, with this role */
    const char *help;
};

/* Both end with a NULL name. */
extern const struct cli_command cli_commands[];
extern const struct cli_option cli_option_table[];

/* Fills in what no option has set. */
bool cli_default_settings(struct gi_settings *settings, struct gi_error *err);

/* `request` points into `argv`. Call cli_request_free even after a failure. */
bool cli_parse(char **argv, struct cli_request *request, struct gi_error *err);
void cli_request_free(struct cli_request *request);

/* Of one command, or of all if it is NULL. */
void cli_print_help(FILE *stream, const struct cli_command *command);
/* With the keys of the last operation that the line names. */
void cli_print_line_help(const struct cli_request *request);
void cli_print_version(void);

#endif
