#include "core/meta/field_value.h"

#include <stdlib.h>

#include "core/fs/file_list.h"

/* strtod alone would also take hexadecimal, nan and inf. */
static double read_number(const char *text, const char *allowed)
{
    if (!*text || text[strspn(text, allowed)])
        return NAN;
    char *end;
    double number = strtod(text, &end);
    return *end || !isfinite(number) ? NAN : number;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

struct gi_field_value gi_field_from_path(const char *text)
{
    enum { EXACT_DIGITS = 15 };
    double number = 0; /* planning asks very often, and most values are short numbers or words */
    int digits = 0;
    for (; text[digits] >= '0' && text[digits] <= '9' && digits < EXACT_DIGITS; digits++)
        number = 10 * number + (text[digits] - '0');
    if (digits > 0 && !text[digits])
        return (struct gi_field_value){ text, number, false };
    if (text[digits] > '9')
        return (struct gi_field_value){ text, NAN, true };
    return (struct gi_field_value){ text, read_number(text, "0123456789.-"), !is_digits(text) };
}

struct gi_field_value gi_field_from_header(const char *text)
{
    double number = read_number(text, "0123456789.+-eE");
    return (struct gi_field_value){ text, number, isnan(number) };
}

static int kind_of(struct gi_field_value value)
{
    return !isnan(value.number) ? 1 : value.text ? 2 : 0;
}

int gi_field_compare(struct gi_field_value a, struct gi_field_value b)
{
    if (kind_of(a) != kind_of(b) || kind_of(a) == 0)
        return kind_of(a) - kind_of(b);
    if (kind_of(a) == 1 && a.number != b.number)
        return a.number < b.number ? -1 : 1;
    if (a.is_text && b.is_text)
        return strcmp(a.text, b.text) == 0 ? 0 : gi_natural_compare(a.text, b.text);
    /* Serial numbers may have more digits than a double holds. */
    if (a.number >= 0x1p53 && a.text && b.text && is_digits(a.text) && is_digits(b.text))
        return gi_natural_compare(a.text + strspn(a.text, "0"), b.text + strspn(b.text, "0"));
    return 0;
}

const char *gi_field_spelling(struct gi_field_value value, struct gi_number_label *label)
{
    if (value.text || isnan(value.number))
        return value.text ? value.text : "";
    *label = gi_number_label(value.number);
    return label->chars;
}
