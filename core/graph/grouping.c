#include "core/graph/grouping.h"

#include "core/base/memory.h"

struct sorting {
    const struct gi_inputs *inputs;
    const struct gi_node *series;
    int over;
};

/* Frames with equal keys form a run, which is combined whole, or cut into groups or windows. */
static int compare_keys(const struct sorting *sorting, int left, int right)
{
    const struct gi_frame *a = &sorting->series->frames[left], *b = &sorting->series->frames[right];
    if (sorting->over == GI_OVER_ALL)
        return 0;
    if (a->file != b->file || sorting->over == GI_OVER_FILE)
        return a->file - b->file;
    const struct gi_hyperstack *a_stack = gi_frame_page(sorting->inputs, a)->hyperstack;
    const struct gi_hyperstack *b_stack = gi_frame_page(sorting->inputs, b)->hyperstack;
    if (a_stack != b_stack) /* an OME file may hold several */
        return (uintptr_t)a_stack < (uintptr_t)b_stack ? -1 : 1;
    if (a->axes.channel != b->axes.channel)
        return a->axes.channel - b->axes.channel;
    return sorting->over == GI_OVER_Z ? a->axes.t - b->axes.t : a->axes.z - b->axes.z;
}

static int compare_members(const void *left, const void *right, void *sorting)
{
    int a = *(const int *)left, b = *(const int *)right, order = compare_keys(sorting, a, b);
    return order ? order : a - b;
}

static int compare_groups(const void *left, const void *right)
{
    return ((const struct gi_group *)left)->leader - ((const struct gi_group *)right)->leader;
}

static void cut_run(struct gi_node *node, int first, int end)
{
    struct gi_grouping grouping = node->grouping;
    int step = grouping.window ? 1
               : grouping.size ? GI_MIN(grouping.size, end - first)
                               : end - first;
    for (int at = first; at < end; at += step) {
        int from = GI_MAX(at - grouping.lead, first);
        int to = GI_MIN(grouping.window ? at - grouping.lead + grouping.window : at + step, end);
        *GI_APPEND(node->groups, node->frame_count) =
            (struct gi_group){ from, to - from, node->members[at] };
        node->depth = GI_MAX(node->depth, to - from);
    }
}

static struct gi_frame result_frame(const struct gi_node *node, const struct gi_node *series,
                                    struct gi_group group)
{
    struct gi_frame frame = series->frames[group.leader];
    const struct gi_frame *last = &series->frames[node->members[group.first + group.count - 1]];
    if (node->grouping.window)
        return frame;
    frame.failed |=
        last->index_unknown && node->grouping.size && node->grouping.over == GI_OVER_ALL;
    /* Groups along an axis change its spacing, so the axis is dropped. */
    if (node->grouping.over != GI_OVER_T)
        frame.axes.z = -1;
    if (node->grouping.over != GI_OVER_Z)
        frame.axes.t = -1;
    return frame;
}

static bool check_axis(const struct gi_graph *graph, const struct gi_frame *frame, int over,
                       struct gi_error *err)
{
    if (frame->failed || (over != GI_OVER_Z && over != GI_OVER_T) ||
        (over == GI_OVER_Z ? frame->axes.z : frame->axes.t) >= 0)
        return true;
    return gi_fail(err, GI_BAD_FILE,
                   "%s has no %s axis here; gpuimg info shows a file's axes, and over = file "
                   "combines all of its pages",
                   graph->inputs->files[frame->file].image.path, over == GI_OVER_Z ? "z" : "t");
}

bool gi_group_frames(const struct gi_graph *graph, struct gi_node *node, struct gi_error *err)
{
    const struct gi_node *series = &graph->nodes[node->in[0]];
    struct gi_grouping grouping = node->grouping;
    struct sorting sorting = { graph->inputs, series, grouping.over };
    int count = series->frame_count;
    node->members = GI_NEW(int, (size_t)count);
    for (int i = 0; i < count; i++)
        node->members[i] = i;
    qsort_r(node->members, (size_t)count, sizeof(int), compare_members, &sorting);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_keys(&sorting, node->members[first], node->members[end]) == 0)
            end++;
        cut_run(node, first, end);
    }
    if (node->frame_count > 1)
        qsort(node->groups, (size_t)node->frame_count, sizeof *node->groups, compare_groups);

    node->is_series =
        series->is_series && (grouping.over != GI_OVER_ALL || grouping.size || grouping.window);
    node->keeps_units = series->keeps_units && node->kernel && node->kernel->keeps_units &&
                        node->kernel->keeps_units(node->args);
    node->frames = GI_NEW(struct gi_frame, (size_t)node->frame_count);
    node->owns_frames = true;
    node->origin = grouping.window ? series->origin : node->frames;
    for (int i = 0; i < node->frame_count; i++) {
        const struct gi_frame *leader = &series->frames[node->groups[i].leader];
        node->frames[i] = result_frame(node, series, node->groups[i]);
        if (check_axis(graph, leader, grouping.over, err))
            continue;
        node->frames[i].failed = true;
        if (!gi_inputs_skip(graph->inputs, graph->pipeline, node->step, "in",
                            graph->inputs->files[leader->file].image.path, err))
            return false;
    }
    return true;
}
