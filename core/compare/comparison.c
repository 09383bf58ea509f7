#include "core/compare/comparison.h"

#include "core/base/memory.h"

static char *copy_if_any(const char *string)
{
    return string ? gi_copy(string) : NULL;
}

struct gi_comparison *gi_comparisons_add(struct gi_comparisons *list, const char *name,
                                         const char *group, const char *result,
                                         const char *reference)
{
    struct gi_comparison *comparison = GI_APPEND(list->all, list->count);
    /* A comparison counts as failed until it is shown to pass. */
    *comparison = (struct gi_comparison){ .name = gi_copy(name),
                                          .group = copy_if_any(group),
                                          .result = copy_if_any(result),
                                          .reference = copy_if_any(reference),
                                          .finding = GI_FOUND_ERROR,
                                          .error_status = GI_DIFFERENT,
                                          .cause = gi_copy("it was not compared"),
                                          .tally = gi_tally_empty };
    return comparison;
}

void gi_comparisons_add_failures(struct gi_comparisons *list, const char *group,
                                 const struct gi_failures *failures)
{
    for (size_t i = 0; i < failures->count; i++) {
        const struct gi_failure *failure = &failures->all[i];
        struct gi_error err;
        gi_error_set(&err, failures->status, "%s", failure->cause);
        gi_comparison_fail(
            gi_comparisons_add(list, failure->file ? failure->file : "pipeline", group, NULL, NULL),
            &err);
    }
}

void gi_comparisons_free(struct gi_comparisons *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct gi_comparison *comparison = &list->all[i];
        free(comparison->name);
        free(comparison->group);
        free(comparison->result);
        free(comparison->reference);
        free(comparison->cause);
        free(comparison->warning);
        for (size_t column = 0; column < GI_COUNT(comparison->columns); column++)
            free(comparison->columns[column]);
        for (int panel = 0; panel < GI_PANELS; panel++)
            free(comparison->panels[panel].chars);
    }
    free(list->all);
    free(list->warning);
    *list = (struct gi_comparisons){ 0 };
}

enum gi_status gi_comparisons_status(const struct gi_comparisons *list)
{
    enum gi_status worst = GI_OK;
    for (size_t i = 0; i < list->count; i++) {
        const struct gi_comparison *comparison = &list->all[i];
        if (comparison->finding == GI_FOUND_ERROR)
            worst = GI_MAX(worst, comparison->error_status);
        else if (!gi_comparison_passed(comparison))
            worst = GI_MAX(worst, GI_DIFFERENT);
    }
    return worst;
}

struct gi_score gi_comparisons_score(const struct gi_comparisons *list)
{
    struct gi_score score = { 0 };
    for (size_t i = 0; i < list->count; i++) {
        score.passed += gi_comparison_passed(&list->all[i]);
        score.errors += list->all[i].finding == GI_FOUND_ERROR;
    }
    score.failed = list->count - score.passed - score.errors;
    return score;
}

void gi_comparison_settle(struct gi_comparison *comparison, enum gi_finding finding, char *cause)
{
    free(comparison->cause);
    comparison->cause = cause;
    comparison->finding = finding;
}

void gi_comparison_judge(struct gi_comparison *comparison)
{
    enum gi_finding finding = comparison->tally.unequal ? GI_FOUND_TOLERABLE : GI_FOUND_EQUAL;
    bool passes = gi_tally_passes(&comparison->tally, &comparison->tolerance);
    gi_comparison_settle(comparison, passes ? finding : GI_FOUND_DIFFERENT, NULL);
}

void gi_comparison_fail(struct gi_comparison *comparison, const struct gi_error *err)
{
    gi_comparison_settle(comparison, GI_FOUND_ERROR, gi_copy(err->text));
    comparison->error_status = err->status;
}

double gi_comparison_psnr(const struct gi_comparison *comparison)
{
    double rmse = gi_tally_rmse(&comparison->tally);
    return comparison->peak > 0 && rmse > 0 ? 20 * log10(comparison->peak / rmse) : NAN;
}
