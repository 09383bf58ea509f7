#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

char *cli_printable(const char *string)
{
    struct gi_text text = { 0 };
    gi_text_add_printable(&text, string);
    return gi_text_take(&text);
}

void cli_print_line(FILE *stream, const char *prefix, const char *message)
{
    char *printable = cli_printable(message);
    fprintf(stream, "%s%s\n", prefix, printable);
    free(printable);
}

int cli_print_error(const struct gi_error *err)
{
    cli_print_line(stderr, "gpuimg: ", err->text);
    return (int)err->status;
}

/* These start with their file, as editors expect. */
void cli_print_failures(const struct gi_failures *failures)
{
    for (size_t i = 0; i < failures->count; i++)
        cli_print_line(stderr, "", failures->all[i].cause);
}

void cli_print_warnings(const struct gi_messages *warnings, size_t first)
{
    for (size_t i = first; i < warnings->count; i++)
        cli_print_line(stderr, "warning: ", warnings->lines[i]);
}

void cli_print_json(struct gi_json *json)
{
    char *text = gi_text_take(&json->text);
    fputs(text, stdout);
    free(text);
}
