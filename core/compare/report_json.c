#include "core/compare/report.h"

static void add_mismatch(struct gi_json *json, const char *key, const struct gi_mismatch *mismatch,
                         bool with_error)
{
    if (mismatch->error == 0) {
        gi_json_string(json, key, NULL);
        return;
    }
    gi_json_object(json, key);
    if (with_error)
        gi_json_any_number(json, "error", mismatch->error);
    gi_json_int(json, "page", mismatch->place.page);
    gi_json_int(json, "x", mismatch->place.x);
    gi_json_int(json, "y", mismatch->place.y);
    gi_json_int(json, "channel", mismatch->place.channel);
    gi_json_any_number(json, "result", (double)mismatch->result);
    gi_json_any_number(json, "reference", (double)mismatch->reference);
    gi_json_close(json);
}

static void add_samples(struct gi_json *json, const struct gi_comparison *comparison)
{
    static const char *const keys[GI_ERROR_KINDS] = { "max_absolute", "max_relative", "max_ulp" };
    const struct gi_tally *tally = &comparison->tally;
    gi_json_int(json, "samples", (int64_t)tally->samples);
    gi_json_int(json, "unequal", (int64_t)tally->unequal);
    gi_json_int(json, "bad", (int64_t)tally->bad);
    gi_json_number(json, "bad_share", (double)tally->bad / (double)tally->samples);
    gi_json_int(json, "bad_pages", comparison->bad_page_count);
    gi_json_int(json, "nan_mismatches", (int64_t)tally->nan_mismatches);
    gi_json_int(json, "inf_mismatches", (int64_t)tally->inf_mismatches);
    add_mismatch(json, "first_mismatch", &tally->first_mismatch, false);
    for (int kind = 0; kind < GI_ERROR_KINDS; kind++)
        add_mismatch(json, keys[kind], &tally->largest[kind], true);
    gi_json_number(json, "rmse", tally->unequal ? gi_tally_rmse(tally) : 0);
    gi_json_number(json, "psnr", gi_comparison_psnr(comparison));
    gi_json_object(json, "would_pass");
    for (enum gi_error_kind kind = 0; kind < GI_ERROR_KINDS; kind++)
        gi_json_number(json, gi_tolerance_keys[kind], gi_tally_would_pass(tally, kind));
    gi_json_int(json, "max_bad", (int64_t)tally->bad);
    gi_json_close(json);
}

static void add_comparison(struct gi_json *json, const struct gi_comparison *comparison)
{
    gi_json_object(json, NULL);
    gi_json_string(json, "name", comparison->name);
    gi_json_string(json, "pipeline", comparison->group);
    gi_json_string(json, "result", comparison->result);
    gi_json_string(json, "reference", comparison->reference);
    gi_json_bool(json, "passed", gi_comparison_passed(comparison));
    gi_json_string(json, "status", gi_finding_names[comparison->finding]);
    gi_json_string(json, "cause", comparison->cause);
    gi_json_string(json, "warning", comparison->warning);
    if (comparison->finding <= GI_FOUND_DIFFERENT && comparison->tally.samples > 0)
        add_samples(json, comparison);
    gi_json_close(json);
}

void gi_report_json(const struct gi_comparisons *list, struct gi_json *json)
{
    struct gi_score score = gi_comparisons_score(list);
    gi_json_object(json, NULL);
    gi_json_bool(json, "passed", score.passed == list->count);
    gi_json_int(json, "pass_count", (int64_t)score.passed);
    gi_json_int(json, "fail_count", (int64_t)score.failed);
    gi_json_int(json, "error_count", (int64_t)score.errors);
    gi_json_array(json, "files");
    for (size_t i = 0; i < list->count; i++)
        add_comparison(json, &list->all[i]);
    gi_json_close(json);
    gi_json_close(json);
}
