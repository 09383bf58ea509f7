#include "core/base/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    unsigned char cost[GI_SPELLING_MAX][GI_SPELLING_MAX];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = GI_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = GI_MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = GI_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

bool gi_speller_offer(struct gi_speller *speller, const char *candidate)
{
    int typed_length = (int)strnlen(speller->typed, GI_SPELLING_MAX);
    int length = (int)strnlen(candidate, GI_SPELLING_MAX);
    int shorter = GI_MIN(typed_length, length), longer = GI_MAX(typed_length, length);
    if (shorter == 0 || longer == GI_SPELLING_MAX)
        return false;

    int distance = edit_distance(speller->typed, typed_length, candidate, length);
    bool abbreviates = shorter >= 2 && strncasecmp(speller->typed, candidate, (size_t)shorter) == 0;
    bool is_near = abbreviates || distance <= GI_MAX(1, longer / 3);
    if (!is_near || (speller->nearest[0] && distance >= speller->distance))
        return false;
    memcpy(speller->nearest, candidate, (size_t)length + 1);
    speller->distance = distance;
    return true;
}

struct gi_hint gi_speller_hint(const struct gi_speller *speller)
{
    struct gi_hint hint = { "" };
    if (speller->nearest[0])
        snprintf(hint.chars, sizeof hint.chars, "; did you mean %s?", speller->nearest);
    return hint;
}
