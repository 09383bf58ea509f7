#include "core/pipeline/values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/spelling.h"
#include "core/base/text.h"
#include "core/fs/path_pattern.h"
#include "core/pipeline/faults.h"
#include "core/pipeline/matrix.h"
#include "core/pipeline/names.h"
#include "core/pipeline/path_template.h"
#include "core/pipeline/scan.h"
#include "kernels/pointwise/formula.h"

/* MALFORMED and OUTSIDE have a common wording; a reader that says REFUSED has set the error. */
enum verdict { GOOD, MALFORMED, OUTSIDE, REFUSED };

struct reading {
    const struct gi_param *param;
    const char *text;
    void *field;
    struct gi_speller speller;
    struct gi_error *err;
};

static enum verdict refuse(struct reading *reading, const char *cause)
{
    gi_error_set(reading->err, GI_BAD_USAGE, "%s = " GI_TYPED ": %s", reading->param->name,
                 reading->text, cause);
    return REFUSED;
}

static bool is_word(struct reading *reading, const char *word)
{
    gi_speller_offer(&reading->speller, word);
    return strcasecmp(reading->text, word) == 0;
}

static bool is_within(const struct gi_param *param, double value)
{
    return !gi_value_is_bounded(param) || (value >= param->min && value <= param->max);
}

static bool take(const char **at, const char *symbol)
{
    bool found = strncasecmp(*at, symbol, strlen(symbol)) == 0;
    if (found)
        *at += strlen(symbol) + strspn(*at + strlen(symbol), GI_BLANKS);
    return found;
}

static enum verdict read_bool(struct reading *reading)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
    bool *value = reading->field;
    for (size_t i = 0; i < GI_COUNT(words); i++) {
        *value = i % 2;
        if (is_word(reading, words[i]) || strcmp(reading->text, *value ? "1" : "0") == 0)
            return GOOD;
    }
    return MALFORMED;
}

static enum verdict read_int(struct reading *reading)
{
    int64_t value;
    if (!gi_parse_integer(reading->text, &value))
        return MALFORMED;
    if (!is_within(reading->param, (double)value))
        return OUTSIDE;
    *(int *)reading->field = (int)value;
    return GOOD;
}

static enum verdict read_number(struct reading *reading)
{
    double *value = reading->field;
    if (!gi_parse_number(reading->text, value) || isinf(*value))
        return MALFORMED;
    if (isnan(*value))
        return reading->param->takes_nan ? GOOD : MALFORMED;
    return is_within(reading->param, *value) ? GOOD : OUTSIDE;
}

static enum verdict read_size(struct reading *reading)
{
    const char *at = reading->text;
    int64_t width, height;
    if (!gi_scan_integer(&at, &width))
        return MALFORMED;
    height = width;
    if ((take(&at, "x") || take(&at, "\u00d7")) && !gi_scan_integer(&at, &height))
        return MALFORMED;
    if (*at)
        return MALFORMED;
    if (!is_within(reading->param, (double)width) || !is_within(reading->param, (double)height))
        return OUTSIDE;
    *(struct gi_size *)reading->field = (struct gi_size){ (int)width, (int)height };
    return GOOD;
}

/* Up to `most` numbers with an x between them. Each is cut off before it is read, as 0x2 would pass
 * for hexadecimal. */
static enum verdict read_factors(const struct reading *reading, int most, struct gi_triple *triple)
{
    const char *at = reading->text;
    bool are_within = true;
    *triple = (struct gi_triple){ 0 };
    do {
        size_t length = strcspn(at, "xX\u00d7");
        char *part = gi_copy_part(at, length);
        double number = 0;
        bool ok = triple->count < most && gi_parse_number(part, &number) && isfinite(number);
        free(part);
        if (!ok)
            return MALFORMED;
        are_within = are_within && is_within(reading->param, number);
        triple->values[triple->count++] = number;
        at += length;
    } while (take(&at, "x") || take(&at, "\u00d7"));
    if (triple->count == 1)
        triple->values[1] = triple->values[2] = triple->values[0];
    return *at ? MALFORMED : are_within ? GOOD : OUTSIDE;
}

static enum verdict read_pair(struct reading *reading)
{
    struct gi_triple triple;
    enum verdict verdict = read_factors(reading, 2, &triple);
    *(struct gi_pair *)reading->field = (struct gi_pair){ triple.values[0], triple.values[1] };
    return verdict;
}

static enum verdict read_triple(struct reading *reading)
{
    return read_factors(reading, 3, reading->field);
}

static enum verdict read_matrix(struct reading *reading)
{
    struct gi_error fault;
    return gi_matrix_parse(reading->text, reading->field, &fault) ? GOOD
                                                                  : refuse(reading, fault.text);
}

static enum verdict read_choice(struct reading *reading)
{
    for (int i = 0; reading->param->choices[i]; i++) {
        if (is_word(reading, reading->param->choices[i])) {
            *(int *)reading->field = i;
            return GOOD;
        }
    }
    return MALFORMED;
}

static enum verdict read_path(struct reading *reading)
{
    if (strncmp(reading->text, "~/", 2) == 0)
        return refuse(reading,
                      "only a shell knows ~; write the folder out, or ./~ for one of that name");
    *(char **)reading->field = gi_copy(reading->text);
    return GOOD;
}

static enum verdict read_template(struct reading *reading)
{
    struct gi_error fault;
    if (!gi_path_template_check(reading->text, NULL, &fault))
        return refuse(reading, fault.text);
    return read_path(reading);
}

static enum verdict read_name(struct reading *reading)
{
    if (reading->text[gi_field_name_length(reading->text)])
        return MALFORMED;
    *(char **)reading->field = gi_copy(reading->text);
    return GOOD;
}

static enum verdict read_names(struct reading *reading)
{
    struct gi_error fault;
    bool ok = gi_names_parse(reading->text, reading->param->takes_values, reading->field, &fault);
    return ok ? GOOD : refuse(reading, fault.text);
}

static enum verdict read_optional(struct reading *reading)
{
    struct gi_optional *optional = reading->field;
    optional->kind = is_word(reading, "none") ? GI_OPTIONAL_NONE : GI_OPTIONAL_NUMBER;
    if (optional->kind == GI_OPTIONAL_NONE || gi_parse_number(reading->text, &optional->number))
        return GOOD;
    return MALFORMED;
}

static enum verdict read_slice(struct reading *reading)
{
    struct gi_slice *slice = reading->field;
    const char *at = reading->text;
    *slice = (struct gi_slice){ .kind = GI_SLICE_ONE, .step = 1 };
    slice->has_start = gi_scan_integer(&at, &slice->start);
    if (take(&at, ":")) {
        slice->kind = GI_SLICE_RANGE;
        slice->has_stop = gi_scan_integer(&at, &slice->stop);
        if (take(&at, ":"))
            gi_scan_integer(&at, &slice->step);
    }
    if (*at)
        return MALFORMED;
    return slice->step ? GOOD : refuse(reading, "the step cannot be 0");
}

static bool scan_bound(const char **at, double *bound, bool *is_percent)
{
    if (!gi_scan_number(at, bound) || !isfinite(*bound))
        return false;
    *is_percent = take(at, "%");
    return true;
}

/* A range has two numbers, so the only comma of 0,255 is no decimal one. */
static enum verdict read_range(struct reading *reading)
{
    struct gi_range *range = reading->field;
    *range = (struct gi_range){ GI_RANGE_PERCENTILES, 0, 100 };
    if (is_word(reading, "auto"))
        return GOOD;
    const char *at = reading->text;
    bool low_is_percent, is_percent;
    if (!scan_bound(&at, &range->low, &low_is_percent) || !take(&at, ",") ||
        !scan_bound(&at, &range->high, &is_percent) || *at)
        return MALFORMED;
    if (low_is_percent != is_percent)
        return refuse(reading, "both ends must be percentages, or neither");
    if (range->low >= range->high)
        return refuse(reading, "the low end must be below the high end");
    if (is_percent && (range->low < 0 || range->high > 100))
        return refuse(reading, "a percentage is outside 0..100");
    range->kind = is_percent ? GI_RANGE_PERCENTILES : GI_RANGE_VALUES;
    return GOOD;
}

static enum verdict read_portion(struct reading *reading)
{
    struct gi_portion *portion = reading->field;
    const char *at = reading->text;
    if (!scan_bound(&at, &portion->amount, &portion->is_percent) || *at || portion->amount < 0)
        return MALFORMED;
    return (portion->is_percent ? portion->amount <= 100
                                : portion->amount == floor(portion->amount))
               ? GOOD
               : MALFORMED;
}

static const struct {
    const char *name, *form;
    enum verdict (*read)(struct reading *);
    bool is_numeric;
} types[] = {
    [GI_PARAM_BOOL] = { "bool", "true or false", read_bool, false },
    [GI_PARAM_INT] = { "integer", "a whole number", read_int, true },
    [GI_PARAM_NUMBER] = { "number", "a finite number", read_number, true },
    [GI_PARAM_SIZE] = { "size", "N or WxH, in whole numbers", read_size, true },
    [GI_PARAM_PAIR] = { "pair", "N or XxY, in numbers", read_pair, true },
    [GI_PARAM_TRIPLE] = { "triple", "N, XxY or XxYxZ, in numbers", read_triple, true },
    [GI_PARAM_MATRIX] = { "matrix", "rows of numbers, or an image's name", read_matrix, true },
    [GI_PARAM_CHOICE] = { "choice", "one of", read_choice, false },
    [GI_PARAM_PATH] = { "path", "a path", read_path, false },
    [GI_PARAM_TEMPLATE] = { "template", "a path", read_template, false },
    [GI_PARAM_IMAGE] = { "image", "an image's name", NULL, false },
    [GI_PARAM_IMAGES] = { "images", "images' names, separated by commas", NULL, false },
    [GI_PARAM_RESULT] = { "name", "a name for the image", NULL, false },
    [GI_PARAM_OPTIONAL] = { "optional", "a number, nan, inf or none", read_optional, true },
    [GI_PARAM_SLICE] = { "slice", "START:STOP:STEP or N, in whole numbers", read_slice, true },
    [GI_PARAM_RANGE] = { "range", "LO, HI or LO%, HI% or auto", read_range, true },
    [GI_PARAM_PORTION] = { "portion", "a count, or a percentage such as 0.1%", read_portion, true },
    [GI_PARAM_FORMULA] = { "formula", "a formula", NULL, false },
    [GI_PARAM_CONDITION] = { "condition", "a formula over fields", NULL, false },
    [GI_PARAM_NAME] = { "field", "a field's name", read_name, false },
    [GI_PARAM_NAMES] = { "names", "names, separated by commas", read_names, false },
};

const char *gi_value_type_name(const struct gi_param *param)
{
    return types[param->type].name;
}

bool gi_value_is_bounded(const struct gi_param *param)
{
    return param->type == GI_PARAM_INT || param->min != 0 || param->max != 0;
}

char *gi_value_form(const struct gi_param *param)
{
    struct gi_text form = { 0 };
    gi_text_printf(&form, "%s%s", types[param->type].form, param->takes_nan ? " or nan" : "");
    if (param->choices && param->type != GI_PARAM_CHOICE)
        gi_text_printf(&form, ", or");
    for (int i = 0; param->choices && param->choices[i]; i++)
        gi_text_printf(&form, "%s %s", i ? "," : "", param->choices[i]);
    if (param->max >= FLT_MAX)
        gi_text_printf(&form, " from %.15g up", param->min);
    else if (gi_value_is_bounded(param))
        gi_text_printf(&form, " within %.15g..%.15g", param->min, param->max);
    return gi_text_take(&form);
}

char *gi_operand_count_text(const struct gi_op *op)
{
    if (op->min_inputs == op->max_inputs)
        return gi_sprintf("%d", op->min_inputs);
    if (op->max_inputs == GI_ANY_COUNT)
        return gi_sprintf("%d or more", op->min_inputs);
    return gi_sprintf("%d to %d", op->min_inputs, op->max_inputs);
}

static bool has_decimal_comma(const char *text)
{
    for (const char *at = text; *at; at++)
        if (gi_is_decimal_comma(text, at))
            return true;
    return false;
}

static const char *likely_cause(const struct reading *reading)
{
    if (types[reading->param->type].is_numeric && has_decimal_comma(reading->text))
        return " (it has a decimal comma; numbers are written with a point, as in 0.5)";
    if (strpbrk(reading->text, ";#"))
        return " (a comment needs white space before it)";
    return "";
}

static void explain_malformed(const struct reading *reading)
{
    char *form = gi_value_form(reading->param);
    if (reading->text[0])
        gi_error_set(reading->err, GI_BAD_USAGE, "%s must be %s, not '" GI_TYPED "'%s%s",
                     reading->param->name, form, reading->text, likely_cause(reading),
                     gi_speller_hint(&reading->speller).chars);
    else
        gi_error_set(reading->err, GI_BAD_USAGE, "%s is empty; it must be %s", reading->param->name,
                     form);
    free(form);
}

static enum verdict judge(struct reading *reading)
{
    const struct gi_param *param = reading->param;
    for (const struct gi_refusal *refusal = param->refusals; refusal && refusal->word; refusal++)
        if (strcasecmp(reading->text, refusal->word) == 0)
            return refuse(reading, refusal->advice);
    return reading->text[0] ? types[param->type].read(reading) : MALFORMED;
}

static bool is_path(const struct gi_param *param)
{
    return param->type == GI_PARAM_PATH || param->type == GI_PARAM_TEMPLATE;
}

bool gi_value_parse(const struct gi_param *param, const char *text, void *args,
                    struct gi_error *err)
{
    /* Quotes and variables can leave white space, which only a path keeps. */
    char *copy = gi_copy(text);
    text = is_path(param) ? copy : gi_trim(copy);
    struct reading reading = { param, text, (char *)args + param->offset, { .typed = text }, err };
    enum verdict verdict = judge(&reading);
    if (verdict == MALFORMED)
        explain_malformed(&reading);
    else if (verdict == OUTSIDE)
        gi_error_set(err, GI_BAD_USAGE, "%s " GI_TYPED " is outside %.15g..%.15g", param->name,
                     text, param->min, param->max);
    free(copy);
    return verdict == GOOD;
}

static void free_formula(struct gi_formula *formula)
{
    for (int i = 0; i < formula->term_count; i++)
        free(formula->terms[i].text);
    free(formula->terms);
}

void gi_value_free(const struct gi_param *param, void *args)
{
    void *field = (char *)args + param->offset;
    if (is_path(param) || param->type == GI_PARAM_NAME)
        free(*(char **)field);
    else if (param->type == GI_PARAM_NAMES)
        gi_names_free(field);
    else if (param->type == GI_PARAM_MATRIX)
        free(((struct gi_matrix *)field)->values);
    else if (param->type == GI_PARAM_FORMULA || param->type == GI_PARAM_CONDITION)
        free_formula(field);
}
