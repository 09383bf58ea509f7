#include "core/compare/check.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/compare/images.h"
#include "core/fs/file_list.h"
#include "core/fs/paths.h"
#include "core/pipeline/path_template.h"
#include "core/plan/outputs.h"
#include "core/run/run.h"

static const char *expect_of(const struct gi_step *step)
{
    const struct gi_destination *to = gi_step_destination(step);
    return to ? to->expect.path : NULL;
}

bool gi_check_accepts(const struct gi_pipeline *pipeline, struct gi_error *err)
{
    for (int i = 0; i < pipeline->step_count; i++)
        if (expect_of(&pipeline->steps[i]))
            return true;
    return gi_fail(err, GI_BAD_USAGE,
                   "%s: there is nothing to check: give a save step an expect key, with the path "
                   "of its reference",
                   pipeline->source);
}

static struct gi_tolerance tolerance_of(const struct gi_step *step, const struct gi_override *given)
{
    const struct gi_tolerance *own = &gi_step_destination(step)->expect.tolerance,
                              *other = &given->tolerance;
    return (struct gi_tolerance){ (given->atol ? other : own)->atol,
                                  (given->rtol ? other : own)->rtol,
                                  (given->ulp ? other : own)->ulp,
                                  (given->max_bad ? other : own)->max_bad };
}

static void claim(struct gi_check *check, char *resolved)
{
    *GI_APPEND(check->claimed, check->claimed_count) = resolved;
}

static void list_outputs(struct gi_check *check, const struct gi_plan *plan)
{
    for (int i = 0; i < plan->outputs.count; i++) {
        const struct gi_output *output = &plan->outputs.all[i];
        gi_comparisons_add(check->list, output->path, plan->pipeline->source, output->path,
                           output->reference)
            ->tolerance =
            tolerance_of(&plan->pipeline->steps[output->sink->step], &check->override);
        claim(check, gi_copy(output->resolved_reference));
        claim(check, gi_copy(output->resolved));
    }
    for (int i = 0; i < plan->inputs.file_count; i++)
        claim(check, gi_copy(plan->inputs.files[i].resolved));
}

struct judging {
    struct gi_comparing *comparing;
    struct gi_comparison *comparisons; /* by output */
    int threads;                       /* for each comparison */
};

static void judge_output(void *context, int output, const char *temporary)
{
    const struct judging *judging = context;
    struct gi_comparison *comparison = &judging->comparisons[output];
    if (access(comparison->reference, F_OK) != 0 && errno == ENOENT)
        gi_comparison_settle(comparison, GI_FOUND_NO_REFERENCE,
                             gi_sprintf("its reference %s does not exist; check --update makes it",
                                        comparison->reference));
    else
        gi_compare_images(judging->comparing, judging->threads, temporary, comparison);
}

static void execute(struct gi_check *check, struct gi_run *run)
{
    const struct gi_plan *plan = &run->plan;
    size_t first = check->list->count;
    list_outputs(check, plan);
    struct judging judging = { check->comparing, check->list->all + first,
                               GI_DIV_UP(check->settings->threads,
                                         GI_MAX(plan->outputs.count, 1)) };
    gi_run_execute(run, &(struct gi_callbacks){ .context = &judging,
                                                .inspect = judge_output,
                                                .interrupt = check->interrupt });
    for (int i = 0; i < plan->outputs.count && run->outcome.outputs; i++)
        if (run->outcome.outputs[i].written)
            gi_comparison_settle(&judging.comparisons[i], GI_FOUND_UPDATED, gi_copy("updated"));
}

void gi_check_pipeline(struct gi_check *check, const struct gi_pipeline *pipeline)
{
    struct gi_run run;
    const struct gi_outcome *outcome = &run.outcome;
    if (gi_run_prepare(pipeline, check->settings, &run))
        execute(check, &run);
    gi_comparisons_add_failures(check->list, pipeline->source, &outcome->failures);
    for (size_t i = 0; i < outcome->warnings.count; i++)
        gi_messages_add(&check->warnings, "%s", outcome->warnings.lines[i]);
    gi_run_free(&run);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void note_leftover(struct gi_check *check, const struct gi_pipeline *pipeline,
                          const char *path)
{
    if (check->settings->purpose == GI_PURPOSE_UPDATE)
        gi_messages_add(&check->warnings, "%s has no result: check fails until you remove it",
                        path);
    else
        gi_comparison_settle(
            gi_comparisons_add(check->list, path, pipeline->source, NULL, path), GI_FOUND_NO_RESULT,
            gi_copy("this reference fits expect, but the pipeline has no such result"));
}

static void find_leftovers(struct gi_check *check, const struct gi_pipeline *pipeline,
                           const char *template)
{
    const char *rest;
    char *folder = gi_path_template_folder(template, &rest);
    bool is_deep = strchr(rest, '/') || gi_path_template_uses(rest) & GI_PLACEHOLDER_DIR;
    struct gi_file_list files = { 0 };
    struct gi_path_resolver resolver = { 0 };
    struct gi_error err;
    if (access(folder, F_OK) == 0 &&
        !gi_tree_list(folder, is_deep ? INT_MAX : 1, gi_rank_image, &files, &err))
        gi_comparison_fail(gi_comparisons_add(check->list, folder, pipeline->source, NULL, NULL),
                           &err);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.files[i].path;
        if (!gi_path_template_matches(rest, path + files.files[i].below))
            continue;
        char *resolved = gi_path_resolve(&resolver, path);
        if (!bsearch(&resolved, check->claimed, check->claimed_count, sizeof resolved,
                     compare_strings))
            note_leftover(check, pipeline, path);
        free(resolved);
    }
    gi_path_resolver_free(&resolver);
    gi_file_list_free(&files);
    free(folder);
}

void gi_check_leftovers(struct gi_check *check, const struct gi_pipeline *pipeline)
{
    /* After a failed pipeline, it is unknown which references are in use. */
    if (gi_comparisons_score(check->list).errors > 0)
        return;
    qsort(check->claimed, check->claimed_count, sizeof *check->claimed, compare_strings);
    for (int i = 0; i < pipeline->step_count; i++) {
        const char *template = expect_of(&pipeline->steps[i]);
        if (template && gi_path_template_uses(template))
            find_leftovers(check, pipeline, template);
    }
}

void gi_check_free(struct gi_check *check)
{
    gi_messages_free(&check->warnings);
    for (size_t i = 0; i < check->claimed_count; i++)
        free(check->claimed[i]);
    free(check->claimed);
}
