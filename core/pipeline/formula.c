/* Recursive descent. Runs of one operator are loops, so only nesting uses the stack. A function
 * here is false after a fault that ends the reading; a bad name does not end it. */
#include "core/pipeline/formula.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/scan.h"
#include "core/pipeline/tokens.h"
#include "core/pipeline/vocabulary.h"

enum {
    MOST_FAULTS = 10,
    /* An image's name is recognised, to be refused, if it falls into at most this many tokens. */
    LONGEST_SPLIT_NAME = 9,
};

struct parser {
    const char *text;
    struct gi_token token; /* the next to be taken */
    int depth, line, fault_count;
    bool is_condition;
    const char *decimal_comma; /* the latest comma taken that may be one */
    struct gi_scope *scope;
    struct gi_formula *formula;
};

/* For "%.*s". */
#define SHOWN(token) GI_MIN((token).length, 200), (token).chars
#define DECIMAL_COMMA "numbers are written with a point, as in 0.5, not a decimal comma"

static bool refuse(struct parser *parser, struct gi_token at, const char *format, ...) GI_PRINTF(3);
static bool parse_level(struct parser *parser, enum gi_precedence level);
static bool parse_signed(struct parser *parser);

static bool refuse(struct parser *parser, struct gi_token at, const char *format, ...)
{
    struct gi_text cause = { 0 };
    va_list args;
    va_start(args, format);
    gi_text_vprintf(&cause, format, args);
    va_end(args);
    gi_fault(parser->scope->faults, parser->line, "column %d of the formula: %s",
             gi_token_column(at, parser->text), cause.chars);
    free(cause.chars);
    parser->fault_count++;
    return false;
}

static bool refuse_token(struct parser *parser, const char *wanted)
{
    struct gi_token token = parser->token;
    if (token.length == 0)
        return refuse(parser, token, "it ends where %s should be", wanted);
    const char *advice =
        gi_is_decimal_comma(parser->text, token.chars) ? DECIMAL_COMMA : gi_token_advice(token);
    return refuse(parser, token, "'%.*s' stands where %s should be%s%s", SHOWN(token), wanted,
                  advice ? ": " : "", advice ? advice : "");
}

static struct gi_token advance(struct parser *parser)
{
    struct gi_token taken = parser->token;
    parser->token = gi_token_after(taken);
    return taken;
}

static bool take(struct parser *parser, const char *symbol)
{
    bool found = gi_token_is(parser->token, symbol);
    if (found)
        advance(parser);
    return found;
}

static bool add_term(struct parser *parser, struct gi_term term)
{
    *GI_APPEND(parser->formula->terms, parser->formula->term_count) = term;
    return true;
}

static bool add_operation(struct parser *parser, enum gi_opcode opcode)
{
    return add_term(parser, (struct gi_term){ .kind = GI_TERM_OPERATION, .opcode = opcode });
}

static bool add_operand(struct parser *parser, struct gi_operand operand)
{
    return add_term(parser, (struct gi_term){ .kind = GI_TERM_OPERAND, .operand = operand });
}

static bool nested(struct parser *parser, bool (*parse)(struct parser *))
{
    if (parser->depth == GI_FORMULA_DEPTH)
        return refuse(parser, parser->token, "it is nested more than %d deep", GI_FORMULA_DEPTH);
    parser->depth++;
    bool going = parse(parser);
    parser->depth--;
    return going;
}

static bool parse_whole(struct parser *parser)
{
    return parse_level(parser, GI_BINDS_OR);
}

static bool close_bracket(struct parser *parser, struct gi_token open)
{
    if (parser->token.length == 0)
        return refuse(parser, open, "this ( is never closed");
    return take(parser, ")") || refuse_token(parser, "an operator or )");
}

/* With an image called dark-mean, to read those letters as a difference would be a silent guess. */
static bool check_not_split(struct parser *parser)
{
    struct gi_token whole = parser->token, last = whole;
    for (int i = 1; i < LONGEST_SPLIT_NAME && (last = gi_token_after(last)).length > 0; i++) {
        whole.length = (int)(last.chars - whole.chars) + last.length;
        char *name = gi_copy_part(whole.chars, (size_t)whole.length);
        bool is_image = gi_scope_has(parser->scope, name);
        free(name);
        if (is_image)
            return refuse(parser, whole,
                          "a formula cannot name the image '%.*s': give it a name of letters, "
                          "digits and _, by its section or by out",
                          SHOWN(whole));
    }
    return true;
}

static void refuse_name(struct parser *parser, struct gi_token word, const char *name)
{
    const char *advice = gi_token_advice(word);
    if (gi_function_find(word) || gi_frame_function_find(word)) {
        refuse(parser, word, "%s is a function, and no image: write %s(...)", name, name);
    } else if (advice) {
        refuse(parser, word, "unknown name '" GI_TYPED "': %s", name, advice);
    } else if (parser->scope->name_lost) {
        parser->fault_count++; /* the cause has been reported */
    } else {
        char *hint = gi_scope_advice(parser->scope, name, gi_builtins_offer);
        if (name[0] >= '0' && name[0] <= '9')
            refuse(parser, word,
                   "'" GI_TYPED "' is neither a float32 nor an image (a product needs its *)%s",
                   name, strchr(name, '.') ? "" : hint);
        else
            refuse(parser, word, "unknown image '" GI_TYPED "'%s", name, hint);
        free(hint);
    }
}

static void add_field(struct parser *parser, struct gi_token word, struct gi_operand image,
                      const char *name)
{
    struct gi_error err;
    if (gi_scope_check_field(parser->scope, name, &err))
        add_term(parser, (struct gi_term){ GI_TERM_FIELD, image, .text = gi_copy(name) });
    else
        refuse(parser, word, "%s%s", err.text,
               parser->is_condition ? " (text needs quotes, as in well == \"A01\")" : "");
}

/* False unless the word is IMAGE.FIELD. */
static bool parse_image_field(struct parser *parser, struct gi_token word, char *name)
{
    char *dot = strrchr(name, '.');
    if (!dot)
        return false;
    *dot = '\0';
    bool is_field = gi_scope_has(parser->scope, name);
    if (is_field)
        add_field(parser, word, gi_scope_find(parser->scope, name, parser->line), dot + 1);
    *dot = '.';
    return is_field;
}

static bool parse_condition_word(struct parser *parser)
{
    struct gi_token word = advance(parser);
    char *name = gi_copy_part(word.chars, (size_t)word.length);
    bool is_field = gi_names_find(&parser->scope->fields, name) >= 0;
    double number = M_PI;
    if (!is_field && (gi_token_is(word, "pi") || gi_parse_number(name, &number)))
        add_term(parser,
                 (struct gi_term){ GI_TERM_OPERAND, .text = gi_copy(name), .number = number });
    else
        add_field(parser, word, (struct gi_operand){ 0 }, name);
    free(name);
    return parser->fault_count < MOST_FAULTS;
}

static bool parse_text(struct parser *parser)
{
    struct gi_token quoted = advance(parser);
    if (!parser->is_condition)
        return refuse(parser, quoted, "only select's where compares text");
    return add_term(
        parser, (struct gi_term){ GI_TERM_TEXT, .text = gi_copy_part(quoted.chars + 1,
                                                                     (size_t)quoted.length - 2) });
}

static bool parse_word(struct parser *parser)
{
    struct gi_token word = advance(parser);
    char *name = gi_copy_part(word.chars, (size_t)word.length);
    const struct gi_term *builtin = gi_builtin_find(word);
    double number;
    bool is_number = gi_parse_number(name, &number) && isfinite(number);
    bool is_image = gi_scope_has(parser->scope, name);
    if (is_number && is_image)
        refuse(parser, word, GI_TYPED " is both a number and an image's name; rename the image",
               name);
    else if (is_number && isinf((float)number))
        refuse(parser, word, GI_TYPED " is outside the range of float32", name);
    else if (is_number)
        add_operand(parser, (struct gi_operand){ GI_OPERAND_NUMBER, .number = (float)number });
    else if (is_image)
        add_operand(parser, gi_scope_find(parser->scope, name, parser->line));
    else if (builtin)
        add_term(parser, *builtin);
    else if (!parse_image_field(parser, word, name))
        refuse_name(parser, word, name);
    free(name);
    return parser->fault_count < MOST_FAULTS;
}

static bool refuse_function(struct parser *parser, struct gi_token word)
{
    char *name = gi_copy_part(word.chars, (size_t)word.length);
    struct gi_speller speller = { .typed = name };
    gi_functions_offer(&speller);
    const char *advice = gi_is_statistic(word) ? gi_statistic_advice : gi_token_advice(word);
    double number;
    if (!advice && (gi_scope_has(parser->scope, name) || gi_builtin_find(word) ||
                    gi_parse_number(name, &number)))
        advice = "a product needs its *";
    refuse(parser, word, "unknown function '" GI_TYPED "'%s%s", name, advice ? ": " : "",
           advice ? advice : gi_speller_hint(&speller).chars);
    free(name);
    return false;
}

/* No function takes a varying number, so a decimal comma always shows as one argument too many. */
static bool check_count(struct parser *parser, struct gi_token word, int wanted, int count)
{
    if (count == wanted)
        return true;
    const char *advice = count > wanted && parser->decimal_comma > word.chars ? DECIMAL_COMMA
                         : count == 1 && gi_is_statistic(word)                ? gi_statistic_advice
                                                                              : NULL;
    return refuse(parser, word, "%.*s takes %d argument%s, not %d%s%s", SHOWN(word), wanted,
                  gi_plural((uint64_t)wanted), count, advice ? ": " : "", advice ? advice : "");
}

static bool parse_percent(struct parser *parser, double *percent)
{
    if (!take(parser, ","))
        return refuse_token(parser, "a comma and a percentile");
    char *text = gi_copy_part(parser->token.chars, (size_t)parser->token.length);
    bool ok = gi_parse_number(text, percent) && *percent >= 0 && *percent <= 100;
    free(text);
    if (!ok)
        return refuse_token(parser, "a number from 0 to 100");
    advance(parser);
    return true;
}

static bool parse_statistic(struct parser *parser, const struct gi_frame_function *function,
                            struct gi_token open)
{
    struct gi_formula *formula = parser->formula;
    struct gi_token first = parser->token;
    struct gi_measure measure = { .statistic = function->statistic, .percent = function->percent };
    int before = formula->term_count, faults_before = parser->fault_count;
    if (!nested(parser, parse_whole) || parser->fault_count > faults_before)
        return false;
    struct gi_term *term = &formula->terms[before];
    if (formula->term_count > before + 1 || term->kind != GI_TERM_OPERAND ||
        term->operand.kind != GI_OPERAND_IMAGE)
        return refuse(parser, first,
                      "%s takes an image's name; make anything else in an earlier step",
                      function->name);
    if (isnan(measure.percent) && !parse_percent(parser, &measure.percent))
        return false;
    term->kind = function->kind;
    term->text = term->kind == GI_TERM_FIELD ? gi_copy(GI_FRAME_COUNT) : NULL;
    term->measure = measure;
    return close_bracket(parser, open);
}

static bool parse_call(struct parser *parser)
{
    struct gi_token word = advance(parser), open = advance(parser);
    const struct gi_function *function = gi_function_find(word);
    if (gi_frame_function_find(word) && parser->is_condition)
        return refuse(parser, word, "a condition sees only fields, and no pixels");
    if (gi_frame_function_find(word))
        return parse_statistic(parser, gi_frame_function_find(word), open);
    if (!function)
        return refuse_function(parser, word);
    int count = 0;
    for (bool more = !gi_token_is(parser->token, ")"); more; more = take(parser, ",")) {
        if (!nested(parser, parse_whole))
            return false;
        count++;
        if (gi_is_decimal_comma(parser->text, parser->token.chars))
            parser->decimal_comma = parser->token.chars;
    }
    return close_bracket(parser, open) &&
           check_count(parser, word, gi_opcode_operands(function->opcode), count) &&
           add_operation(parser, function->opcode);
}

static bool parse_value(struct parser *parser)
{
    struct gi_token first = parser->token;
    if (take(parser, "("))
        return nested(parser, parse_whole) && close_bracket(parser, first);
    if (gi_token_is_quoted(first))
        return parse_text(parser);
    if (!first.is_word)
        return refuse_token(parser, "a value");
    if (parser->is_condition)
        return gi_token_is(gi_token_after(first), "(") ? parse_call(parser)
                                                       : parse_condition_word(parser);
    if (!check_not_split(parser))
        return false;
    return gi_token_is(gi_token_after(first), "(") ? parse_call(parser) : parse_word(parser);
}

/* A power binds tighter than a sign on its left, and its exponent may have a sign of its own. */
static bool parse_signed(struct parser *parser)
{
    if (take(parser, "-"))
        return nested(parser, parse_signed) && add_operation(parser, GI_OP_NEGATE);
    if (take(parser, "!"))
        return nested(parser, parse_signed) && add_operation(parser, GI_OP_NOT);
    if (take(parser, "+"))
        return nested(parser, parse_signed);
    if (!parse_value(parser))
        return false;
    if (take(parser, "^") || take(parser, "**"))
        return nested(parser, parse_signed) && add_operation(parser, GI_OP_POW);
    return true;
}

static bool parse_level(struct parser *parser, enum gi_precedence level)
{
    if (level == GI_BINDS_SIGN)
        return parse_signed(parser);
    if (!parse_level(parser, level + 1))
        return false;
    const struct gi_infix *infix;
    for (int count = 0; (infix = gi_infix_find(parser->token, level)); count++) {
        if (level == GI_BINDS_COMPARISON && count > 0)
            return refuse(parser, parser->token,
                          "comparisons do not chain: for a < b < c write a < b && b < c");
        advance(parser);
        if (!parse_level(parser, level + 1))
            return false;
        add_operation(parser, infix->opcode);
    }
    return true;
}

bool gi_formula_parse(const char *text, bool is_condition, struct gi_scope *scope, int line,
                      struct gi_formula *formula)
{
    struct parser parser = { .text = text,
                             .token = gi_token_at(text),
                             .line = line,
                             .is_condition = is_condition,
                             .decimal_comma = text,
                             .scope = scope,
                             .formula = formula };
    if (parse_whole(&parser) && parser.token.length > 0) {
        if (gi_token_is(parser.token, ")"))
            refuse(&parser, parser.token, "this ) closes nothing");
        else
            refuse_token(&parser, "an operator");
    }
    return parser.fault_count == 0;
}
