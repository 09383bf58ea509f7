#include "core/plan/outputs.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/fs/paths.h"
#include "core/graph/fields.h"
#include "core/pipeline/path_template.h"

/* One page that a step saves. */
struct claim {
    char *path, *resolved;
    const struct gi_sink *sink;
    int position;
    int channel; /* the only one that it takes of its frame, or -1 */
};

static const struct gi_step *step_of(const struct gi_graph *graph, const struct gi_sink *sink)
{
    return &graph->pipeline->steps[sink->step];
}

static const struct gi_frame *frame_of(const struct gi_graph *graph, const struct claim *claim)
{
    return gi_node_frame(&graph->nodes[claim->sink->value], claim->position);
}

char *gi_sink_path(const struct gi_graph *graph, const struct gi_sink *sink, const char *template,
                   int position)
{
    return gi_frame_path(graph, &graph->nodes[sink->value], position, template);
}

static struct claim *list_claims(const struct gi_graph *graph, size_t *count)
{
    struct claim *claims = NULL;
    struct gi_path_resolver resolver = { 0 };
    *count = 0;
    for (const struct gi_sink *sink = graph->sinks; sink < graph->sinks + graph->sink_count;
         sink++) {

        for (int position = 0; position < graph->nodes[sink->value].frame_count; position++) {
            int pages = gi_pages_of_frame(graph, sink, position);
            for (int page = 0; page < pages; page++) {
                struct claim claim = { .sink = sink,
                                       .position = position,
                                       .channel = pages > 1 ? page : -1 };
                claim.path = gi_sink_path(graph, sink, sink->to->path, position);
                claim.resolved = gi_path_resolve(&resolver, claim.path);
                *GI_APPEND(claims, *count) = claim;
            }
        }
    }
    gi_path_resolver_free(&resolver);
    return claims;
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    int order = strcmp(a->resolved, b->resolved);
    return order                        ? order
           : a->sink != b->sink         ? a->sink->step - b->sink->step
           : a->position != b->position ? a->position - b->position
                                        : a->channel - b->channel;
}

static bool check_sharing(const struct gi_graph *graph, const struct claim *first,
                          const struct claim *other, const struct gi_format *format,
                          struct gi_error *err)
{
    const struct gi_destination *args = first->sink->to;
    const struct gi_image_file *a = &graph->inputs->files[frame_of(graph, first)->file].image;
    const struct gi_image_file *b = &graph->inputs->files[frame_of(graph, other)->file].image;
    bool one_file =
        a->identity.device == b->identity.device && a->identity.inode == b->identity.inode;
    if (first->sink != other->sink)
        gi_error_set(err, GI_BAD_USAGE, "%s is also written by [%s]", other->path,
                     step_of(graph, first->sink)->name);
    else if (!one_file && gi_path_template_uses(args->path) & GI_PLACEHOLDER_STEM)
        gi_error_set(err, GI_BAD_USAGE,
                     "%s and %s would both be written to %s: add {dir} or {index} to the path",
                     a->path, b->path, other->path);
    else if (!format->holds_series)
        gi_error_set(
            err, GI_BAD_USAGE,
            "%s would get several frames, and a %s holds one: add {index} or {page} to the path",
            other->path, format->name);
    else
        return true;
    return gi_step_blame(graph->pipeline, step_of(graph, other->sink), "path", err);
}

/* `claims` all have one path, and `at` is the first's place among all claims. */
static bool add_output(const struct gi_graph *graph, struct claim *claims, size_t count, size_t at,
                       struct gi_outputs *outputs, struct gi_error *err)
{
    const struct gi_step *step = step_of(graph, claims->sink);
    const struct gi_destination *to = claims->sink->to;
    struct gi_layout layout = { .format = gi_format_of_path(to->path) };
    if (step->op->role == GI_ROLE_SAVE)
        layout = gi_save_layout(step->args);
    layout.path = claims->path;
    layout.page_count = (int)count;
    layout.shapes = outputs->shapes + at;
    if (!gi_format_check_built(layout.format, claims->path, err))
        return gi_step_blame(graph->pipeline, step, "path", err);
    bool is_table = layout.format->table;
    bool counts_frames = is_table || gi_path_template_uses(to->path) & GI_PLACEHOLDER_INDEX;
    bool failed = claims->sink->range != GI_NO_VALUE &&
                  gi_node_frame(&graph->nodes[claims->sink->range], claims->position)->failed;
    for (size_t i = 0; i < count; i++) {
        const struct gi_frame *frame = frame_of(graph, &claims[i]);
        failed |= frame->failed || (frame->index_unknown && counts_frames);
        if (i > 0 && !check_sharing(graph, claims, &claims[i], layout.format, err))
            return false;
        outputs->positions[at + i] = claims[i].position;
        outputs->channels[at + i] = claims[i].channel;
        outputs->shapes[at + i] = gi_page_shape(graph, claims->sink, claims[i].position);
    }
    struct gi_output *output = GI_APPEND(outputs->all, outputs->count);
    *output = (struct gi_output){ .state = failed ? GI_OUTPUT_FAILED : GI_OUTPUT_DUE,
                                  .path = claims->path,
                                  .resolved = claims->resolved,
                                  .sink = claims->sink,
                                  .layout = layout,
                                  .positions = outputs->positions + at,
                                  .channels = outputs->channels + at };
    claims->path = claims->resolved = NULL;
    return is_table || failed || gi_output_choose_type(graph, output, err) ||
           gi_step_blame(graph->pipeline, step, "path", err);
}

static int compare_outputs(const void *left, const void *right, void *context)
{
    const struct gi_graph *graph = context;
    const struct gi_output *a = left, *b = right;
    int order = graph->nodes[a->sink->value].pass - graph->nodes[b->sink->value].pass;
    if (order == 0)
        order = a->positions[0] - b->positions[0];
    return order ? order : a->sink->step - b->sink->step;
}

bool gi_outputs_find(const struct gi_graph *graph, enum gi_purpose purpose,
                     struct gi_outputs *outputs, struct gi_error *err)
{
    size_t count;
    struct claim *claims = list_claims(graph, &count);
    *outputs = (struct gi_outputs){ .positions = GI_NEW(int, count),
                                    .channels = GI_NEW(int, count),
                                    .shapes = GI_NEW(struct gi_shape, count),
                                    .tags = GI_NEW(const struct gi_page_tags *, count) };
    if (count > 1)
        qsort(claims, count, sizeof *claims, compare_claims);
    bool ok = true;
    for (size_t first = 0, end = 0; first < count && ok; first = end) {
        while (end < count && strcmp(claims[end].resolved, claims[first].resolved) == 0)
            end++;
        ok = add_output(graph, claims + first, end - first, first, outputs, err);
    }
    for (size_t i = 0; i < count; i++) {
        free(claims[i].path);
        free(claims[i].resolved);
    }
    free(claims);
    if (ok && purpose != GI_PURPOSE_RUN)
        ok = gi_references_find(graph, purpose == GI_PURPOSE_UPDATE, outputs, err);
    if (ok && outputs->count > 1)
        qsort_r(outputs->all, (size_t)outputs->count, sizeof *outputs->all, compare_outputs,
                (void *)graph);
    return ok && gi_find_replaced_inputs(graph, purpose != GI_PURPOSE_CHECK, outputs, err);
}

void gi_output_free(struct gi_output *output)
{
    free((void *)output->layout.details);
    free(output->path);
    free(output->resolved);
    free(output->reference);
    free(output->resolved_reference);
}

void gi_outputs_free(struct gi_outputs *outputs)
{
    for (int i = 0; i < outputs->count; i++)
        gi_output_free(&outputs->all[i]);
    free(outputs->all);
    free(outputs->replacing);
    free(outputs->positions);
    free(outputs->channels);
    free(outputs->shapes);
    free(outputs->tags);
    gi_tag_pool_free(&outputs->tag_pool);
    for (int i = 0; i < outputs->description_count; i++)
        free(outputs->descriptions[i]);
    free(outputs->descriptions);
    *outputs = (struct gi_outputs){ 0 };
}
