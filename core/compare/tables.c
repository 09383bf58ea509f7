#include "core/compare/tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/memory.h"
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

/* The names of a table's columns: those of its first line, or the key before a JSON value. */
struct names {
    char **header, *key;
    int count;
};

static void note_name(struct names *names, const struct table *table)
{
    if (table->end == ':') {
        free(names->key);
        names->key = gi_copy(table->field.chars);
    } else if (table->place.y == 0 && strchr(table->format->separators, '\n') &&
               table->format->holds_records) {
        *GI_APPEND(names->header, names->count) = gi_copy(text_of(table));
    }
}

static const char *column_name(const struct names *names, const struct table *table)
{
    if (table->end == ':')
        return NULL;
    bool is_below_header = names->header && table->place.y > 0 && table->place.x < names->count;
    return is_below_header ? names->header[table->place.x] : names->key;
}

static void tally_numbers(struct gi_comparison *comparison, struct gi_place place,
                          const char *column, double a, double b)
{
    struct gi_tally *tally = &comparison->tally;
    gi_tally_pair(tally, &comparison->tolerance, place, a, b);
    for (int i = 0; i <= GI_ERROR_KINDS && column; i++) {
        const struct gi_mismatch *worst =
            i < GI_ERROR_KINDS ? &tally->largest[i] : &tally->first_mismatch;
        if (worst->error > 0 && worst->place.x == place.x && worst->place.y == place.y) {
            free(comparison->columns[i]);
            comparison->columns[i] = gi_copy(column);
        }
    }
}

/* Describes the first difference of layout or text, or returns NULL. */
static char *compare_fields(struct table *result, struct table *reference, struct names *names,
                            struct gi_comparison *comparison)
{
    do {
        double a, b;
        read_field(result);
        read_field(reference);
        note_name(names, result);
        const char *column = column_name(names, result);
        if (read_number(result, &a) && read_number(reference, &b))
            tally_numbers(comparison, result->place, column, a, b);
        else if (strcmp(text_of(result), text_of(reference)) != 0)
            return gi_sprintf("line %d has '%.80s', and the reference has '%.80s'%s%.80s",
                              result->place.y + 1, result->field.chars, reference->field.chars,
                              column ? ", in column " : "", column ? column : "");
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
    struct names names = { 0 };
    char *misfit = compare_fields(result, reference, &names, comparison);
    for (int i = 0; i < names.count; i++)
        free(names.header[i]);
    free(names.header);
    free(names.key);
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
