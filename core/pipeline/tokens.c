#include "core/pipeline/tokens.h"

#include <strings.h>

#include "core/pipeline/scan.h"
#include "kernels/op.h"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_in_word(char character)
{
    char lower = (char)(character | 0x20);
    return (lower >= 'a' && lower <= 'z') || is_digit(character) || character == '_' ||
           character == '.' || (unsigned char)character >= 0x80;
}

static int word_length(const char *at)
{
    /* The sign of an exponent belongs to its number. */
    int length = (int)strspn(at, "0123456789.");
    const char *rest = at + length;
    if (length > 0 && (rest[0] == 'e' || rest[0] == 'E') && (rest[1] == '+' || rest[1] == '-') &&
        is_digit(rest[2]))
        length += 2;
    while (is_in_word(at[length]))
        length++;
    return length;
}

struct gi_token gi_token_at(const char *at)
{
    static const char *const pairs[] = { "**", "<=", ">=", "==", "!=", "&&", "||",
                                         "<>", "=<", "=>", "~=", "//", ">>", "<<" };
    at += strspn(at, GI_BLANKS);
    const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    if (close)
        return (struct gi_token){ at, (int)(close - at) + 1, false };
    if (is_in_word(*at))
        return (struct gi_token){ at, word_length(at), true };
    for (size_t i = 0; i < GI_COUNT(pairs); i++)
        if (strncmp(at, pairs[i], 2) == 0)
            return (struct gi_token){ at, 2, false };
    return (struct gi_token){ at, *at != '\0', false };
}

struct gi_token gi_token_after(struct gi_token token)
{
    return gi_token_at(token.chars + token.length);
}

bool gi_token_is(struct gi_token token, const char *spelling)
{
    return strncasecmp(token.chars, spelling, (size_t)token.length) == 0 && !spelling[token.length];
}

int gi_token_column(struct gi_token token, const char *text)
{
    int column = 1;
    for (; text < token.chars; text++)
        column += (*text & 0xc0) != 0x80;
    return column;
}

const char *gi_token_advice(struct gi_token token)
{
    static const struct gi_refusal whole[] = {
        { "=", "write == to compare; the result is named by the section, or by out" },
        { "<>", "write !=" },
        { "~=", "write !=" },
        { "=<", "write <=" },
        { "=>", "write >=" },
        { "&", "write bit(a, N) or bits(a, LOW, COUNT) to read a mask's bits, or && to join "
               "conditions" },
        { ">>", "write bit(a, N) or bits(a, LOW, COUNT) to read a mask's bits" },
        { "<<", "write 2^N, or bit(a, N) to read a mask's bit" },
        { "and", "write &&" },
        { "|", "write || to join conditions, such as bit(a, 3) || bit(a, 4)" },
        { "or", "write ||" },
        { "~", "write !" },
        { "not", "write !" },
        { "?", "write where(condition, yes, no)" },
        { "if", "write where(condition, yes, no)" },
        { "//", "write floor(a / b)" },
        { "[", "only round brackets group, and pixels cannot be indexed" },
        { ";", "a comment needs white space before it" },
        { "#", "a comment needs white space before it" },
        { "\"", "the quote is never closed" },
        { "ln", "write log" },
    };
    static const struct gi_refusal within[] = {
        { "\u2212", "write a plain -" },
        { "\u2013", "write a plain -" },
        { "\u00d7", "write *" },
        { "\u00b7", "write *" },
        { "\u00f7", "write /" },
        { "\u00b2", "write ^2" },
        { "\u00a0", "it holds a no-break space; type a plain one" },
    };
    if (gi_token_is(token, "&") && is_digit(*gi_token_after(token).chars))
        return "write bit(a, N) for bit N of a mask (16 is bit 4), or bits(a, LOW, COUNT) for "
               "several";
    for (size_t i = 0; i < GI_COUNT(whole); i++)
        if (gi_token_is(token, whole[i].word))
            return whole[i].advice;
    for (size_t i = 0; i < GI_COUNT(within); i++)
        if (memmem(token.chars, (size_t)token.length, within[i].word, strlen(within[i].word)))
            return within[i].advice;
    return NULL;
}
