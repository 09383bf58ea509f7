#include "core/compare/tally.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/backend/backend.h"
#include "kernels/measure/difference.h"
#include "kernels/samples/unpack.h"

/* Samples summarized at once. A run that holds a new largest error is done again one by one. */
enum { RUN_SAMPLES = 1024 };

const struct gi_tally gi_tally_empty = { .reference_min = INFINITY, .reference_max = -INFINITY };

static size_t row_length(const struct gi_page *page)
{
    return (size_t)page->shape.width * (size_t)page->shape.channels;
}

static inline void widen(const void *samples, size_t count, enum gi_sample_type type,
                         double *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = gi_sample_double(samples, i, type);
}

static void row_values(struct gi_stored_row row, double *values)
{
    enum gi_sample_type type = row.page->type;
    size_t count = row_length(row.page);
    if (type == GI_FLOAT32) /* a constant type makes a loop without a switch */
        widen(row.samples, count, GI_FLOAT32, values);
    else
        widen(row.samples, count, type, values);
    struct gi_nodata nodata = gi_nodata_for(row.page->has_nodata ? row.page->nodata : NAN, type);
    for (size_t i = 0; i < count && nodata.matches; i++)
        if (gi_sample_is_nodata(row.samples, i, type, nodata))
            values[i] = NAN;
}

/* The distance from zero in float32 ULPs, with a fraction. A double's bits count the same steps
 * 2^29 times as finely, and continue past the range of float32. */
static double steps_from_zero(double value)
{
    double magnitude = fabs(value);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    double steps = magnitude < FLT_MIN ? magnitude * 0x1p149
                                       : (double)((int64_t)bits - ((1023ll - 127) << 52)) * 0x1p-29;
    return copysign(steps, value);
}

static inline void note(struct gi_mismatch *largest, double error, struct gi_place place,
                        gi_exact result, gi_exact reference)
{
    if (error > largest->error)
        *largest = (struct gi_mismatch){ error, place, result, reference };
}

static enum gi_verdict add_mismatch(struct gi_tally *tally, struct gi_place place, gi_exact result,
                                    gi_exact reference)
{
    ++*(isnan(result) || isnan(reference) ? &tally->nan_mismatches : &tally->inf_mismatches);
    note(&tally->first_mismatch, 1, place, result, reference);
    tally->unequal++;
    tally->bad++;
    return GI_MISMATCHED;
}

/* Inlined, so that the slow long doubles are loaded only for a new largest error. */
static inline __attribute__((always_inline)) enum gi_verdict
add_pair(struct gi_tally *tally, const struct gi_tolerance *tolerance, struct gi_place place,
         gi_exact result, gi_exact reference, double error)
{
    double a = (double)result, b = (double)reference;
    tally->samples++;
    if (isfinite(b)) {
        tally->reference_min = GI_MIN(tally->reference_min, b);
        tally->reference_max = GI_MAX(tally->reference_max, b);
    }
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b)) ? GI_EQUAL : add_mismatch(tally, place, a, b);
    tally->finite_pairs++;
    if (error == 0)
        return GI_EQUAL;
    double steps = fabs(steps_from_zero(a) - steps_from_zero(b));
    steps = GI_MAX(steps, 0x1p-29);
    note(&tally->largest[GI_ABSOLUTE], error, place, result, reference);
    note(&tally->largest[GI_RELATIVE], error / fabs(b), place, result, reference);
    note(&tally->largest[GI_STEPS], steps, place, result, reference);
    tally->unequal++;
    tally->squared_errors += error * error;
    if (error <= tolerance->atol + tolerance->rtol * fabs(b) || steps <= tolerance->ulp)
        return GI_TOLERATED;
    tally->bad++;
    return GI_TOO_FAR;
}

enum gi_verdict gi_tally_pair(struct gi_tally *tally, const struct gi_tolerance *tolerance,
                              struct gi_place place, gi_exact result, gi_exact reference)
{
    return add_pair(tally, tolerance, place, result, reference, (double)fabsl(result - reference));
}

static bool outgrows_double(struct gi_stored_row row)
{
    return row.page->type == GI_INT64 || row.page->type == GI_UINT64;
}

static gi_exact exact_value(struct gi_stored_row row, size_t at, double value)
{
    if (!outgrows_double(row) || isnan(value))
        return value;
    return row.page->type == GI_INT64 ? (gi_exact)((const int64_t *)row.samples)[at]
                                      : (gi_exact)((const uint64_t *)row.samples)[at];
}

static bool fits_float32(struct gi_stored_row row)
{
    return row.page->type == GI_FLOAT32 || gi_sample_bytes(row.page->type) <= 2;
}

static const float *row_floats(struct gi_stored_row row, void *scratch)
{
    const struct gi_page *page = row.page;
    struct gi_unpack_args args = {
        .type = page->type,
        .channels = 1,
        .nodata = gi_nodata_for(page->has_nodata ? page->nodata : NAN, page->type),
    };
    if (page->type == GI_FLOAT32 && !args.nodata.matches)
        return row.samples;
    struct gi_call call = {
        .args = &args,
        .in = { { .data = (void *)row.samples } },
        .out = { .data = scratch, .width = (int)row_length(page), .rows = { 0, 1 } },
    };
    gi_unpack_kernel.cpu[gi_simd_supported()](&call);
    return scratch;
}

/* False if it has added nothing. */
static bool add_run(struct gi_tally *tally, const struct gi_tolerance *tolerance,
                    const float *results, const float *references, int count)
{
    struct gi_difference_limits limits = { tolerance->atol,
                                           tolerance->rtol,
                                           tolerance->ulp,
                                           tally->largest[GI_ABSOLUTE].error,
                                           tally->largest[GI_RELATIVE].error,
                                           tally->largest[GI_STEPS].error };
    struct gi_difference run;
    if (!gi_difference_at(gi_simd_supported())(results, references, count, &limits, &run))
        return false;
    tally->samples += (uint64_t)count;
    tally->finite_pairs += (uint64_t)run.finite_pairs;
    tally->unequal += (uint64_t)run.unequal;
    tally->bad += (uint64_t)run.bad;
    tally->squared_errors += run.squared_errors;
    tally->reference_min = GI_MIN(tally->reference_min, run.reference_min);
    tally->reference_max = GI_MAX(tally->reference_max, run.reference_max);
    return true;
}

static void add_float_row(struct gi_tally *tally, const struct gi_tolerance *tolerance,
                          const struct gi_row_pair *pair)
{
    const float *results = row_floats(pair->result, pair->results);
    const float *references = row_floats(pair->reference, pair->references);
    int length = (int)row_length(pair->result.page), channels = pair->result.page->shape.channels;
    for (int at = 0; at < length;) {
        int count =
            GI_MIN(length - at, RUN_SAMPLES) / GI_DIFFERENCE_PARTIALS * GI_DIFFERENCE_PARTIALS;
        if (count > 0 && add_run(tally, tolerance, results + at, references + at, count)) {
            at += count;
            continue;
        }
        for (int end = count > 0 ? at + count : length; at < end; at++) {
            struct gi_place place = { pair->page, at / channels, pair->y, at % channels };
            double a = results[at], b = references[at];
            add_pair(tally, tolerance, place, a, b, fabs(a - b));
        }
    }
}

void gi_tally_row(struct gi_tally *tally, const struct gi_tolerance *tolerance,
                  const struct gi_row_pair *pair)
{
    if (!pair->verdicts && fits_float32(pair->result) && fits_float32(pair->reference)) {
        add_float_row(tally, tolerance, pair);
        return;
    }
    struct gi_shape shape = pair->result.page->shape;
    bool doubles_suffice = !outgrows_double(pair->result) && !outgrows_double(pair->reference);
    row_values(pair->result, pair->results);
    row_values(pair->reference, pair->references);
    struct gi_place place = { .page = pair->page, .y = pair->y };
    for (size_t at = 0; place.x < shape.width; at++) {
        double a = pair->results[at], b = pair->references[at];
        enum gi_verdict verdict =
            doubles_suffice
                ? add_pair(tally, tolerance, place, a, b, fabs(a - b))
                : gi_tally_pair(tally, tolerance, place, exact_value(pair->result, at, a),
                                exact_value(pair->reference, at, b));
        if (pair->verdicts)
            pair->verdicts[at] = (uint8_t)verdict;
        if (++place.channel == shape.channels) {
            place.channel = 0;
            place.x++;
        }
    }
}

void gi_tally_merge(struct gi_tally *tally, const struct gi_tally *later)
{
    tally->samples += later->samples;
    tally->unequal += later->unequal;
    tally->bad += later->bad;
    tally->nan_mismatches += later->nan_mismatches;
    tally->inf_mismatches += later->inf_mismatches;
    tally->finite_pairs += later->finite_pairs;
    tally->squared_errors += later->squared_errors;
    tally->reference_min = GI_MIN(tally->reference_min, later->reference_min);
    tally->reference_max = GI_MAX(tally->reference_max, later->reference_max);
    for (int kind = 0; kind < GI_ERROR_KINDS; kind++)
        if (later->largest[kind].error > tally->largest[kind].error)
            tally->largest[kind] = later->largest[kind];
    if (tally->first_mismatch.error == 0)
        tally->first_mismatch = later->first_mismatch;
}

bool gi_tally_passes(const struct gi_tally *tally, const struct gi_tolerance *tolerance)
{
    struct gi_portion allowed = tolerance->max_bad;
    if (!allowed.is_percent)
        return (double)tally->bad <= allowed.amount;
    /* 0.29% of 10,000 is 29, though 0.29 is stored a little short. */
    return 100 * (double)tally->bad <= allowed.amount * (double)tally->samples * (1 + 0x1p-50);
}

double gi_tally_rmse(const struct gi_tally *tally)
{
    return tally->finite_pairs ? sqrt(tally->squared_errors / (double)tally->finite_pairs) : NAN;
}

static double three_digits(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.2e", value);
    return strtod(text, NULL);
}

double gi_tally_would_pass(const struct gi_tally *tally, enum gi_error_kind kind)
{
    double needed = tally->largest[kind].error;
    if (tally->first_mismatch.error > 0)
        return INFINITY;
    if (kind == GI_STEPS)
        return ceil(needed);
    if (kind == GI_RELATIVE)
        needed *= 1 + 0x1p-50; /* allow for rounding: the test multiplies by this divisor again */
    double rounded = three_digits(needed);
    if (rounded < needed)
        rounded = three_digits(rounded + pow(10, floor(log10(needed)) - 2));
    return GI_MAX(rounded, needed);
}
