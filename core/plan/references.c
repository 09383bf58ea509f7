/* Ties each output to the reference that its step's `expect` names. */
#include "core/plan/outputs.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/fs/paths.h"

static bool name_reference(const struct gi_graph *graph, const char *template,
                           struct gi_output *output, struct gi_error *err)
{
    output->reference = gi_sink_path(graph, output->sink, template, output->positions[0]);
    bool same = true;
    for (int page = 1; page < output->layout.page_count && same; page++) {
        char *other = gi_sink_path(graph, output->sink, template, output->positions[page]);
        same = strcmp(other, output->reference) == 0 ||
               gi_fail(err, GI_BAD_USAGE,
                       "%s would have two references, %s and %s: give expect the placeholders of "
                       "path",
                       output->path, output->reference, other);
        free(other);
    }
    return same;
}

static bool redirect_to_reference(struct gi_output *output, struct gi_error *err)
{
    if (gi_format_of_path(output->reference) != gi_format_of_path(output->path))
        return gi_fail(err, GI_BAD_USAGE, "--update cannot make %s of %s, which has another format",
                       output->reference, output->path);
    free(output->path);
    free(output->resolved);
    output->layout.path = output->path = gi_copy(output->reference);
    output->resolved = gi_copy(output->resolved_reference);
    return true;
}

static int compare_references(const void *left, const void *right)
{
    const struct gi_output *a = left, *b = right;
    int order = strcmp(a->resolved_reference, b->resolved_reference);
    return order ? order : strcmp(a->path, b->path);
}

static bool blame(const struct gi_graph *graph, const struct gi_output *output,
                  struct gi_error *err)
{
    return gi_step_blame(graph->pipeline, &graph->pipeline->steps[output->sink->step], "expect",
                         err);
}

/* Outputs may share a reference to be checked against, but not to be written to. */
static bool update_references(const struct gi_graph *graph, struct gi_outputs *outputs,
                              struct gi_error *err)
{
    struct gi_output *all = outputs->all;
    qsort(all, (size_t)outputs->count, sizeof *all, compare_references);
    for (int i = 0; i < outputs->count; i++) {
        if (i + 1 < outputs->count &&
            strcmp(all[i].resolved_reference, all[i + 1].resolved_reference) == 0) {
            gi_error_set(err, GI_BAD_USAGE,
                         "%s would be the reference of both %s and %s: give each its own",
                         all[i].reference, all[i].path, all[i + 1].path);
            return blame(graph, &all[i + 1], err);
        }
        if (!redirect_to_reference(&all[i], err))
            return blame(graph, &all[i], err);
    }
    return true;
}

bool gi_references_find(const struct gi_graph *graph, bool update, struct gi_outputs *outputs,
                        struct gi_error *err)
{
    struct gi_path_resolver resolver = { 0 };
    int count = 0;
    bool ok = true;
    for (int i = 0; i < outputs->count; i++) {
        struct gi_output *output = &outputs->all[i];
        const char *template = output->sink->to->expect.path;
        if (!template) {
            gi_output_free(output);
            continue;
        }
        ok = ok && (name_reference(graph, template, output, err) || blame(graph, output, err));
        if (ok)
            output->resolved_reference = gi_path_resolve(&resolver, output->reference);
        outputs->all[count++] = *output;
    }
    outputs->count = count;
    gi_path_resolver_free(&resolver);
    return ok && (!update || update_references(graph, outputs, err));
}
