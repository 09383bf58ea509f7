#include "core/pipeline/matrix.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/scan.h"

bool gi_looks_like_matrix(const char *text)
{
    text += strspn(text, GI_BLANKS);
    return text[0] && (strchr("0123456789+-[(/", text[0]) ||
                       (text[0] == '.' && text[1] >= '0' && text[1] <= '9'));
}

static bool parse_weight(const char *word, double *value, struct gi_error *err)
{
    const char *comma = strchr(word, ',');
    if (comma && gi_is_decimal_comma(word, comma))
        return gi_fail(err, GI_BAD_USAGE,
                       "'%.40s' has a decimal comma; write a point, as in 0.5, and put spaces "
                       "between numbers",
                       word);
    if (!gi_parse_number(word, value))
        return gi_fail(err, GI_BAD_USAGE,
                       "'%.40s' is not a number; put spaces between numbers and / between "
                       "rows, as in 1 2 / 3 4",
                       word);
    if (!isfinite((float)*value))
        return gi_fail(err, GI_BAD_USAGE, "%.40s is not a finite float32", word);
    return true;
}

static bool parse_row(char *row, struct gi_matrix *matrix, struct gi_error *err)
{
    struct gi_size *size = &matrix->size;
    int before = size->width * size->height, count = before;
    for (char *word, *rest; (word = strtok_r(row, GI_BLANKS, &rest)); row = NULL)
        if (!parse_weight(word, GI_APPEND(matrix->values, count), err))
            return false;
    int width = count - before;
    size->height++;
    if (width == 0)
        return gi_fail(err, GI_BAD_USAGE, "row %d is empty", size->height);
    if (before > 0 && width != size->width)
        return gi_fail(err, GI_BAD_USAGE,
                       "row %d has %d number%s, but row 1 has %d (a / ends a row, and makes "
                       "no fraction)",
                       size->height, width, gi_plural((uint64_t)width), size->width);
    size->width = width;
    if (size->width > GI_MAX_WEIGHTS_SIDE || size->height > GI_MAX_WEIGHTS_SIDE)
        return gi_fail(err, GI_BAD_USAGE, "it has more than %d rows or columns",
                       GI_MAX_WEIGHTS_SIDE);
    return true;
}

bool gi_matrix_parse(const char *text, struct gi_matrix *matrix, struct gi_error *err)
{
    char *copy = gi_copy(text), *rest = copy;
    bool ok = true;
    while (ok && rest)
        ok = parse_row(strsep(&rest, "/"), matrix, err);
    free(copy);
    return ok;
}
