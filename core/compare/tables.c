#include "core/compare/tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/fs/paths.h"
#include "core/pipeline/scan.h"

enum { LONGEST_FIELD = 4 << 20 };

struct table {
    FILE *stream;
    const struct gi_table_format *format;
    struct gi_text field;
    int end;                     /* the delimiter after the field, or EOF */
    struct gi_place place, next; /* of this field and of the next */
};

static void add_char(struct table *table, int character)
{
    gi_text_add(&table->field, &(char){ (char)character }, 1);
}

/* CSV's escaped quote reads as two quoted parts, so it is dropped from both tables alike. */
static void read_quoted(struct table *table)
{
    for (int character; (character = getc(table->stream)) != EOF && character != '"';) {
        add_char(table, character);
        if (character == '\\' && table->format->has_backslash_escapes)
            add_char(table, getc(table->stream));
    }
}

static void read_field(struct table *table)
{
    const char *marks = table->format->separators;
    table->field.length = 0;
    gi_text_add(&table->field, "", 0);
    table->place = table->next;
    while ((table->end = getc(table->stream)) != EOF && table->field.length < LONGEST_FIELD) {
        if (table->end == '\n')
            table->next =
                (struct gi_place){ .y = table->next.y + 1, .x = strchr(marks, '\n') ? -1 : 0 };
        if (table->end && strchr(marks, table->end))
            break;
        if (table->field.length == 0)
            table->place = table->next;
        if (table->end == '"' && table->format->has_quotes)
            read_quoted(table);
        else if (!strchr(table->format->ignored, table->end))
            add_char(table, table->end);
    }
    table->next.x++;
    /* The last line need not end with a break. */
    int after = table->end == '\n' ? getc(table->stream) : EOF;
    if (table->end == '\n' && after == EOF)
        table->end = EOF;
    ungetc(after, table->stream);
}

static bool read_number(const struct table *table, double *number)
{
    const char *text = table->field.chars;
    *number = NAN;
    return (table->format->nan_word && strcmp(text, table->format->nan_word) == 0) ||
           gi_parse_number(text, number);
}

static const char *text_of(const struct table *table)
{
    const char *text = table->field.chars;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    return table->format->holds_records ? gi_path_name(text) : text;
}

/* Describes the first difference of layout or text, or returns NULL. */
static char *compare_fields(struct table *result, struct table *reference,
                            struct gi_comparison *comparison)
{
    do {
        double a, b;
        read_field(result);
        read_field(reference);
        if (read_number(result, &a) && read_number(reference, &b))
            gi_tally_pair(&comparison->tally, &comparison->tolerance, result->place, a, b);
        else if (strcmp(text_of(result), text_of(reference)) != 0)
            return gi_sprintf("line %d has '%.80s', and the reference has '%.80s'",
                              result->place.y + 1, result->field.chars, reference->field.chars);
        if (result->end != reference->end)
            return gi_sprintf("from line %d on, it has other rows or columns than the reference",
                              result->place.y + 1);
    } while (result->end != EOF);
    return NULL;
}

static bool compare_streams(struct table *result, const char *result_path, struct table *reference,
                            struct gi_comparison *comparison, struct gi_error *err)
{
    if (!(result->stream = fopen(result_path, "re")))
        return gi_fail_errno(err, result_path, "open");
    if (!(reference->stream = fopen(comparison->reference, "re")))
        return gi_fail_errno(err, comparison->reference, "open");
    char *misfit = compare_fields(result, reference, comparison);
    comparison->is_table = true;
    if (misfit)
        gi_comparison_settle(comparison, GI_FOUND_MISSHAPEN, misfit);
    else
        gi_comparison_judge(comparison);
    return (!ferror(result->stream) || gi_fail_errno(err, result_path, "read")) &&
           (!ferror(reference->stream) || gi_fail_errno(err, comparison->reference, "read"));
}

void gi_compare_tables(const struct gi_table_format *format, const char *result_path,
                       struct gi_comparison *comparison)
{
    struct table tables[2] = { { .format = format }, { .format = format } };
    struct gi_error err;
    if (!compare_streams(&tables[0], result_path, &tables[1], comparison, &err))
        gi_comparison_fail(comparison, &err);
    for (int i = 0; i < 2; i++) {
        if (tables[i].stream)
            fclose(tables[i].stream);
        free(tables[i].field.chars);
    }
}
