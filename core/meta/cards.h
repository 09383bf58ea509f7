/* FITS header cards. A header is a string of cards of 80 characters each, without END. */
#ifndef GI_CORE_META_CARDS_H
#define GI_CORE_META_CARDS_H

#include "core/base/text.h"

enum { GI_CARD_BYTES = 80 };

/* A card's keyword. That of a HIERARCH card is what follows that word. */
struct gi_card_key {
    char chars[GI_CARD_BYTES];
};
struct gi_card_key gi_card_key(const char *card);

/* The card after this one and its CONTINUE cards. At the end of the header it is an empty string.
 */
const char *gi_card_after(const char *card);

/* The first card with a value for this keyword, in any letter case, or NULL. `cards` may be NULL.
 */
const char *gi_cards_find(const char *cards, const char *key);
/* Its value, without quotes or comment; NULL if there is none. The caller frees it. */
char *gi_cards_text(const char *cards, const char *key);
bool gi_cards_say(const char *cards, const char *key, const char *text);
/* `absent` unless the value is a finite number. */
double gi_cards_number(const char *cards, const char *key, double absent);

/* Whether the keyword fits one of the patterns, which are parted by spaces. In a pattern, # stands
 * for one or more digits, ? for one letter or none, and a final * for anything. */
bool gi_key_matches(const char *key, const char *patterns);
bool gi_cards_have(const char *cards, const char *patterns);

/* These replace the keyword's card, keeping its comment, or add one. The keyword has at most 8
 * characters, and a text has no quote. */
void gi_cards_set(struct gi_text *cards, const char *key, const char *spelt_value);
void gi_cards_set_integer(struct gi_text *cards, const char *key, int64_t value);
void gi_cards_set_number(struct gi_text *cards, const char *key, double value);
void gi_cards_set_text(struct gi_text *cards, const char *key, const char *text);

/* Both return whether they removed any. */
bool gi_cards_remove(struct gi_text *cards, const char *patterns);
bool gi_cards_remove_if(struct gi_text *cards,
                        bool (*is_unwanted)(const char *card, const void *context),
                        const void *context);

/* A keyword made as by printf. */
struct gi_card_key gi_key(const char *format, ...) GI_PRINTF(1);

#endif
