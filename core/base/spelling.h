/* Finds the valid word that a mistyped one most likely stands for. Case is ignored. */
#ifndef GI_CORE_BASE_SPELLING_H
#define GI_CORE_BASE_SPELLING_H

#include "kernels/common.h"

enum { GI_SPELLING_MAX = 64 }; /* longer words get no suggestion */

/* Start it as { .typed = word }. */
struct gi_speller {
    const char *typed;
    char nearest[GI_SPELLING_MAX]; /* empty until a close match is found */
    int distance;
};

/* Returns true if the candidate is a close match, and the closest so far. */
bool gi_speller_offer(struct gi_speller *speller, const char *candidate);

/* The end of an error message: "; did you mean NEAREST?", or an empty string. */
struct gi_hint {
    char chars[GI_SPELLING_MAX + 24];
};
struct gi_hint gi_speller_hint(const struct gi_speller *speller);

#endif
