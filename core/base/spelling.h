/* Finds the valid word that a mistyped one most likely stands for. Case is ignored. */
#ifndef GI_CORE_BASE_SPELLING_H
#define GI_CORE_BASE_SPELLING_H

#include "kernels/common.h"

enum { GI_SPELLING_MAX = 64 }; /* words this long are near nothing */

/* Start it as { .typed = word }. */
struct gi_speller {
    const char *typed;
    char nearest[GI_SPELLING_MAX]; /* empty while nothing is near */
    int distance;
};

/* True if the candidate is near, and nearer than all before it. */
bool gi_speller_offer(struct gi_speller *speller, const char *candidate);

/* "; did you mean NEAREST?", or nothing, to end a message with. */
struct gi_hint {
    char chars[GI_SPELLING_MAX + 24];
};
struct gi_hint gi_speller_hint(const struct gi_speller *speller);

#endif
