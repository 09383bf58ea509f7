#include "core/meta/cards.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { KEY_BYTES = 8 };

static bool is_continuation(const char *card)
{
    return strncmp(card, "CONTINUE", KEY_BYTES) == 0;
}

/* What follows the equals sign, or NULL if the card has no value. */
static const char *value_of(const char *card)
{
    if (strncmp(card, "HIERARCH ", KEY_BYTES + 1) != 0)
        return card[KEY_BYTES] == '=' && strncmp(card, "COMMENT ", KEY_BYTES) != 0 &&
                       strncmp(card, "HISTORY ", KEY_BYTES) != 0
                   ? card + KEY_BYTES + 1
                   : NULL;
    const char *equals = memchr(card, '=', GI_CARD_BYTES);
    return equals ? equals + 1 : NULL;
}

static size_t without_spaces(const char *chars, size_t length)
{
    while (length > 0 && chars[length - 1] == ' ')
        length--;
    return length;
}

struct gi_card_key gi_card_key(const char *card)
{
    struct gi_card_key key;
    const char *value = value_of(card), *start = card, *end = card + KEY_BYTES;
    if (value && value > card + KEY_BYTES + 1) {
        end = value - 1;
        for (start = card + KEY_BYTES; *start == ' ';)
            start++;
    }
    size_t length = without_spaces(start, (size_t)(end - start));
    memcpy(key.chars, start, length);
    key.chars[length] = '\0';
    return key;
}

const char *gi_card_after(const char *card)
{
    do
        card += GI_CARD_BYTES;
    while (is_continuation(card));
    return card;
}

const char *gi_cards_find(const char *cards, const char *key)
{
    for (const char *card = cards; card && *card; card += GI_CARD_BYTES) {
        bool may_match =
            *card == 'H' || toupper((unsigned char)*card) == toupper((unsigned char)*key);
        if (may_match && value_of(card) && strcasecmp(gi_card_key(card).chars, key) == 0)
            return card;
    }
    return NULL;
}

/* Adds the value at `at` to `text`, and returns where its comment starts, or the card's end. */
static const char *scan_value(const char *at, const char *end, struct gi_text *text)
{
    while (at < end && *at == ' ')
        at++;
    bool is_quoted = at < end && *at == '\'';
    size_t start = text->length;
    gi_text_add(text, "", 0);
    for (at += is_quoted; at < end && (is_quoted || *at != '/'); at++) {
        if (is_quoted && *at == '\'' && (++at == end || *at != '\''))
            break;
        gi_text_add(text, at, 1);
    }
    text->length = start + without_spaces(text->chars + start, text->length - start);
    text->chars[text->length] = '\0';
    while (at < end && *at != '/')
        at++;
    return at;
}

char *gi_cards_text(const char *cards, const char *key)
{
    const char *card = gi_cards_find(cards, key);
    struct gi_text text = { 0 };
    if (!card)
        return NULL;
    scan_value(value_of(card), card + GI_CARD_BYTES, &text);
    for (card += GI_CARD_BYTES;
         is_continuation(card) && text.length > 0 && text.chars[text.length - 1] == '&';
         card += GI_CARD_BYTES) {
        text.length--;
        scan_value(card + KEY_BYTES, card + GI_CARD_BYTES, &text);
    }
    return gi_text_take(&text);
}

bool gi_cards_say(const char *cards, const char *key, const char *text)
{
    char *own = gi_cards_text(cards, key);
    bool is_equal = own && strcasecmp(own, text) == 0;
    free(own);
    return is_equal;
}

double gi_cards_number(const char *cards, const char *key, double absent)
{
    char *text = gi_cards_text(cards, key), *end;
    if (!text)
        return absent;
    char *exponent = strpbrk(text, "Dd"); /* Fortran's, for a double */
    if (exponent)
        *exponent = 'E';
    double number = strtod(text, &end);
    bool is_number = end > text && !*end && isfinite(number);
    free(text);
    return is_number ? number : absent;
}

static bool matches_one(const char *key, const char *pattern)
{
    for (; *pattern && *pattern != ' ' && *pattern != '*'; pattern++) {
        size_t digits = strspn(key, "0123456789");
        if (*pattern == '#' ? digits == 0 : *pattern != '?' && *pattern != *key)
            return false;
        key += *pattern == '#' ? digits : *pattern != '?' || isupper((unsigned char)*key);
    }
    return *pattern == '*' || !*key;
}

bool gi_key_matches(const char *key, const char *patterns)
{
    for (const char *at = patterns; *at; at += strcspn(at, " "), at += *at == ' ')
        if (matches_one(key, at))
            return true;
    return false;
}

static bool card_matches(const char *card, const void *patterns)
{
    return gi_key_matches(gi_card_key(card).chars, patterns);
}

bool gi_cards_have(const char *cards, const char *patterns)
{
    for (const char *card = cards; card && *card; card += GI_CARD_BYTES)
        if (card_matches(card, patterns))
            return true;
    return false;
}

void gi_cards_set(struct gi_text *cards, const char *key, const char *spelt_value)
{
    char *old = (char *)gi_cards_find(cards->chars, key), card[2 * GI_CARD_BYTES + 1];
    const char *comment = "", *end = comment;
    if (old) {
        struct gi_text unused = { 0 };
        end = old + GI_CARD_BYTES;
        comment = scan_value(value_of(old), end, &unused);
        free(unused.chars);
    }
    int length = snprintf(card, sizeof card,
                          *spelt_value == '\'' ? "%-8.8s= %-20.70s %.*s" : "%-8.8s= %20.70s %.*s",
                          key, spelt_value, (int)(end - comment), comment);
    if (length < GI_CARD_BYTES)
        memset(card + length, ' ', (size_t)(GI_CARD_BYTES - length));
    if (old)
        memcpy(old, card, GI_CARD_BYTES);
    else
        gi_text_add(cards, card, GI_CARD_BYTES);
}

void gi_cards_set_integer(struct gi_text *cards, const char *key, int64_t value)
{
    gi_cards_set(cards, key, gi_key("%jd", (intmax_t)value).chars);
}

void gi_cards_set_number(struct gi_text *cards, const char *key, double value)
{
    struct gi_number_label label = gi_number_label(value + 0.0);
    char *exponent = strchr(label.chars, 'e');
    int digits = (int)strcspn(label.chars, "e");
    gi_cards_set(cards, key,
                 gi_key("%.*s%s%s%s", digits, label.chars, strchr(label.chars, '.') ? "" : ".0",
                        exponent ? "E" : "", exponent ? exponent + 1 : "")
                     .chars);
}

void gi_cards_set_text(struct gi_text *cards, const char *key, const char *text)
{
    gi_cards_set(cards, key, gi_key("'%-8.60s'", text).chars);
}

bool gi_cards_remove_if(struct gi_text *cards,
                        bool (*is_unwanted)(const char *card, const void *context),
                        const void *context)
{
    struct gi_text rest = { 0 };
    gi_text_add(&rest, "", 0);
    for (const char *card = cards->chars; card && *card; card = gi_card_after(card))
        if (!is_unwanted(card, context))
            gi_text_add(&rest, card, (size_t)(gi_card_after(card) - card));
    bool removed = rest.length < cards->length;
    free(cards->chars);
    *cards = rest;
    return removed;
}

bool gi_cards_remove(struct gi_text *cards, const char *patterns)
{
    return gi_cards_remove_if(cards, card_matches, patterns);
}

struct gi_card_key gi_key(const char *format, ...)
{
    struct gi_card_key key;
    va_list args;
    va_start(args, format);
    vsnprintf(key.chars, sizeof key.chars, format, args);
    va_end(args);
    return key;
}
