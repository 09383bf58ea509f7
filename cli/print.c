#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

char *cli_printable(const char *string)
{
    struct gi_text text = { 0 };
    while (*string) {
        const unsigned char *bytes = (const unsigned char *)string;
        int length = gi_utf8_length(string);
        bool is_control = bytes[0] < 0x20 || bytes[0] == 0x7f ||
                          (length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0);
        if (length == 0 || is_control) {
            gi_text_printf(&text, "\\x%02x", bytes[0]);
            string++;
        } else {
            gi_text_add(&text, string, (size_t)length);
            string += length;
        }
    }
    return gi_text_take(&text);
}

static void print_message(const char *prefix, const char *message)
{
    char *printable = cli_printable(message);
    fprintf(stderr, "%s%s\n", prefix, printable);
    free(printable);
}

int cli_print_error(const struct gi_error *err)
{
    print_message("gpuimg: ", err->text);
    return (int)err->status;
}

/* These start with their file, as editors expect. */
void cli_print_errors(const struct gi_messages *errors)
{
    for (size_t i = 0; i < errors->count; i++)
        print_message("", errors->lines[i]);
}

void cli_print_warnings(const struct gi_messages *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        print_message("warning: ", warnings->lines[i]);
}

void cli_print_json(struct gi_json *json)
{
    char *text = gi_text_take(&json->text);
    fputs(text, stdout);
    free(text);
}
