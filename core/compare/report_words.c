#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/compare/report.h"

const char *const gi_finding_names[] = {
    [GI_FOUND_UPDATED] = "updated",
    [GI_FOUND_EQUAL] = "equal",
    [GI_FOUND_TOLERABLE] = "within_tolerance",
    [GI_FOUND_DIFFERENT] = "different",
    [GI_FOUND_MISSHAPEN] = "different_shape",
    [GI_FOUND_NO_RESULT] = "missing_result",
    [GI_FOUND_NO_REFERENCE] = "missing_reference",
    [GI_FOUND_ERROR] = "error",
};

const char *const gi_tolerance_keys[GI_ERROR_KINDS] = { "atol", "rtol", "ulp" };

/* Formats a sample with enough digits to tell it from the next value of its type. */
static void add_value(struct gi_text *text, gi_exact value)
{
    if (isnan(value))
        gi_text_printf(text, "NaN");
    else if (value == (float)value && fabsl(value) < 0x1p24)
        gi_text_printf(text, "%.9Lg", value);
    else
        gi_text_printf(text, value == (double)value ? "%.17Lg" : "%.20Lg", value);
}

/* Takes ownership of `line`. */
static void add_mismatch(struct gi_messages *lines, struct gi_text line,
                         const struct gi_mismatch *mismatch, bool is_table, const char *column)
{
    struct gi_place place = mismatch->place;
    if (column)
        gi_text_printf(&line, " in column %.80s", column);
    if (is_table)
        gi_text_printf(&line, " on line %d, field %d: ", place.y + 1, place.x + 1);
    else
        gi_text_printf(&line, " at page %d, x %d, y %d, channel %d: ", place.page, place.x, place.y,
                       place.channel);
    add_value(&line, mismatch->result);
    gi_text_printf(&line, ", reference ");
    add_value(&line, mismatch->reference);
    gi_messages_add(lines, "%s", line.chars);
    free(line.chars);
}

static void add_count(struct gi_messages *lines, const struct gi_comparison *comparison)
{
    const struct gi_tally *tally = &comparison->tally;
    uint64_t count = tally->bad ? tally->bad : tally->unequal;
    struct gi_text line = { 0 };
    gi_text_printf(&line, "%" PRIu64 " of %" PRIu64 " samples (%.3g%%) %s", count, tally->samples,
                   100.0 * (double)count / (double)tally->samples,
                   tally->bad == 0 ? "unequal but within tolerance" : "bad");
    if (tally->bad > 0 && comparison->page_count > 1)
        gi_text_printf(&line, ", on %d of %d pages", comparison->bad_page_count,
                       comparison->page_count);
    if (tally->bad > 0 && gi_comparison_passed(comparison))
        gi_text_printf(&line, ", which max_bad allows");
    gi_messages_add(lines, "%s", line.chars);
    free(line.chars);
}

static void add_errors(struct gi_messages *lines, const struct gi_comparison *comparison)
{
    static const char *const formats[GI_ERROR_KINDS] = { "largest absolute error %.6g",
                                                         "largest relative error %.6g",
                                                         "largest ULP error %.10g" };
    const struct gi_tally *tally = &comparison->tally;
    for (int kind = 0; kind < GI_ERROR_KINDS; kind++) {
        struct gi_text line = { 0 };
        gi_text_printf(&line, formats[kind], tally->largest[kind].error);
        add_mismatch(lines, line, &tally->largest[kind], comparison->is_table,
                     comparison->columns[kind]);
    }
    double psnr = gi_comparison_psnr(comparison);
    gi_messages_add(lines, isnan(psnr) ? "RMSE %.6g" : "RMSE %.6g, PSNR %.2f dB",
                    gi_tally_rmse(tally), psnr);
}

static void add_way_out(struct gi_messages *lines, const struct gi_tally *tally)
{
    struct gi_text line = { 0 };
    for (enum gi_error_kind kind = 0; kind < GI_ERROR_KINDS; kind++)
        if (isfinite(gi_tally_would_pass(tally, kind)))
            gi_text_printf(&line, "--%s %.15g, or ", gi_tolerance_keys[kind],
                           gi_tally_would_pass(tally, kind));
    gi_messages_add(lines, "would pass with %s--max-bad %" PRIu64, line.chars ? line.chars : "",
                    tally->bad);
    free(line.chars);
}

struct gi_messages gi_comparison_lines(const struct gi_comparison *comparison)
{
    const struct gi_tally *tally = &comparison->tally;
    struct gi_messages lines = { 0 };
    if (comparison->cause || tally->unequal == 0) {
        gi_messages_add(&lines, "%s", comparison->cause ? comparison->cause : "equal");
        return lines;
    }
    add_count(&lines, comparison);
    if (tally->first_mismatch.error > 0) {
        struct gi_text line = { 0 };
        gi_text_printf(&line, "NaN mismatches %" PRIu64 ", Inf mismatches %" PRIu64 "; the first",
                       tally->nan_mismatches, tally->inf_mismatches);
        add_mismatch(&lines, line, &tally->first_mismatch, comparison->is_table,
                     comparison->columns[GI_ERROR_KINDS]);
    }
    if (tally->largest[GI_ABSOLUTE].error > 0)
        add_errors(&lines, comparison);
    if (!gi_comparison_passed(comparison))
        add_way_out(&lines, tally);
    return lines;
}

char *gi_comparisons_summary(const struct gi_comparisons *list)
{
    struct gi_score score = gi_comparisons_score(list);
    struct gi_text text = { 0 };
    gi_text_printf(&text, "%zu passed, %zu failed", score.passed, score.failed);
    if (score.errors > 0)
        gi_text_printf(&text, ", %zu error%s", score.errors, gi_plural(score.errors));
    return gi_text_take(&text);
}
