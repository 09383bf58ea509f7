/* Statistics of the differences between a result's samples and its reference's. */
#ifndef GI_CORE_COMPARE_TALLY_H
#define GI_CORE_COMPARE_TALLY_H

#include "core/formats/registry.h"
#include "kernels/table.h"

/* Wide enough for every stored type, 64-bit integers included. */
typedef long double gi_exact;

enum gi_error_kind { GI_ABSOLUTE, GI_RELATIVE, GI_STEPS, GI_ERROR_KINDS };

struct gi_place {
    int page, x, y, channel;
};

struct gi_mismatch {
    double error; /* 0 if there has been none */
    struct gi_place place;
    gi_exact result, reference;
};

/* Start it as gi_tally_empty. The error statistics cover only pairs of finite samples. */
struct gi_tally {
    uint64_t samples, unequal, bad;
    uint64_t nan_mismatches, inf_mismatches; /* always bad */
    struct gi_mismatch largest[GI_ERROR_KINDS], first_mismatch;
    uint64_t finite_pairs;
    double squared_errors;
    double reference_min, reference_max;
};

extern const struct gi_tally gi_tally_empty;

/* A row of samples as stored; `page` gives their type and nodata value. */
struct gi_stored_row {
    const void *samples;
    const struct gi_page *page;
};

enum gi_verdict { GI_EQUAL, GI_TOLERATED, GI_TOO_FAR, GI_MISMATCHED };

/* The same row of both images. `results` and `references` are scratch space for a row's values.
 * `verdicts`, unless NULL, receives an enum gi_verdict for each sample. */
struct gi_row_pair {
    struct gi_stored_row result, reference;
    int page, y;
    double *results, *references;
    uint8_t *verdicts;
};

void gi_tally_row(struct gi_tally *tally, const struct gi_tolerance *tolerance,
                  const struct gi_row_pair *pair);
/* Adds one pair of numbers. */
enum gi_verdict gi_tally_pair(struct gi_tally *tally, const struct gi_tolerance *tolerance,
                              struct gi_place place, gi_exact result, gi_exact reference);
/* `later` covers samples that come after those of `tally`. */
void gi_tally_merge(struct gi_tally *tally, const struct gi_tally *later);

bool gi_tally_passes(const struct gi_tally *tally, const struct gi_tolerance *tolerance);
double gi_tally_rmse(const struct gi_tally *tally);

/* The least tolerance of this kind, to three digits, that passes every sample; or INFINITY. */
double gi_tally_would_pass(const struct gi_tally *tally, enum gi_error_kind kind);

#endif
