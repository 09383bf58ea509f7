#include "core/graph/grouping.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/graph/fields.h"
#include "core/graph/lineage.h"

#define AXES (gi_field_bit(GI_FIELD_CHANNEL) | gi_field_bit(GI_FIELD_Z) | gi_field_bit(GI_FIELD_T))

/* Frames whose rows agree in the first `run_width` columns form a run, which is combined whole, or
 * cut into groups or windows. The columns are `shared`, then the frame's image, then `over`. */
struct sorting {
    const struct gi_graph *graph;
    const struct gi_node *series;
    struct gi_field_list shared;
    gi_field_set by;
    int over; /* a field, or -1 */
    bool by_file, stays_in_image;
    struct gi_field_rows rows;
    int run_width;
};

enum { IMAGE_COLUMNS = 2 };

static bool is_word(const char *name, const char *word)
{
    return name && strcasecmp(name, word) == 0;
}

static bool read_over(struct sorting *sorting, const char *name, struct gi_error *err)
{
    const struct gi_fields *fields = &sorting->series->fields;
    int over = sorting->over = gi_fields_find(fields, name);
    bool is_own = over >= 0 && fields->all[over].origin == GI_FIELD_OWN &&
                  !(fields->grouped & gi_field_bit(over));
    if (!(is_own && AXES & gi_field_bit(over))) { /* a missing axis fails only its own file */
        if (gi_require_field(sorting->graph, sorting->series, name, err) < 0)
            return false;
        if (is_own)
            return gi_fail(
                err, GI_BAD_USAGE,
                "%s is no key, so over cannot take it; by = %s makes a group for each value", name,
                name);
    }
    sorting->shared = gi_field_list(fields, fields->keys & ~gi_field_bit(over));
    sorting->stays_in_image = is_own || (fields->all[over].origin == GI_FIELD_IN_AXES &&
                                         !(fields->grouped & gi_field_bit(over)));
    return true;
}

static bool read_grouping(struct sorting *sorting, const struct gi_grouping *grouping,
                          struct gi_error *err)
{
    for (int i = 0; i < grouping->by.count; i++) {
        int field =
            gi_require_field(sorting->graph, sorting->series, grouping->by.all[i].name, err);
        if (field < 0)
            return false;
        sorting->shared.all[sorting->shared.count++] = field;
        sorting->by |= gi_field_bit(field);
    }
    sorting->by_file = is_word(grouping->over, "file");
    return sorting->by_file || !grouping->over || is_word(grouping->over, "all") ||
           read_over(sorting, grouping->over, err);
}

/* A file may hold several images, and an OME set is one image in several files. */
static void identify_image(const struct sorting *sorting, const struct gi_frame *frame,
                           struct gi_field_value *columns)
{
    const struct gi_input *input = &sorting->graph->inputs->files[frame->file];
    const struct gi_hyperstack *image = input->args->axes.count > 0 || sorting->over < 0
                                            ? NULL
                                            : input->image.pages[frame->page].hyperstack;
    columns[0] = gi_field_number(sorting->by_file || sorting->stays_in_image ? frame->file : 0);
    columns[1] = gi_field_number(image ? (double)(image - input->image.hyperstacks) : 0);
    if (image && image->set && sorting->stays_in_image) {
        columns[0] = gi_field_number(-1);
        columns[1] = gi_field_number((double)(image->set >> 12));
    }
}

static void fill_rows(struct sorting *sorting)
{
    sorting->run_width = sorting->shared.count + IMAGE_COLUMNS;
    sorting->rows =
        gi_field_rows(sorting->graph, sorting->series, &sorting->shared, IMAGE_COLUMNS + 1);
    for (int position = 0; position < sorting->rows.count; position++) {
        struct gi_field_value *row = gi_field_row(&sorting->rows, position);
        identify_image(sorting, &sorting->series->frames[position], row + sorting->shared.count);
        row[sorting->run_width] = sorting->over < 0 ? GI_NO_FIELD_VALUE
                                                    : gi_field_at(sorting->graph, sorting->series,
                                                                  position, sorting->over);
    }
}

static bool in_one_run(const struct sorting *sorting, int a, int b)
{
    return gi_compare_field_rows(gi_field_row(&sorting->rows, a), gi_field_row(&sorting->rows, b),
                                 sorting->run_width) == 0;
}

/* An axis that runs backwards within one file, as after frames = ::-1, keeps its direction. */
static void keep_direction(const struct sorting *sorting, int *members, int count)
{
    const struct gi_frame *frames = sorting->series->frames;
    for (int i = 1; i < count; i++)
        if (members[i] > members[i - 1] || frames[members[i]].file != frames[*members].file)
            return;
    for (int low = 0, high = count - 1; low < high; low++, high--) {
        int swapped = members[low];
        members[low] = members[high];
        members[high] = swapped;
    }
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

static int compare_groups(const void *left, const void *right)
{
    return ((const struct gi_group *)left)->leader - ((const struct gi_group *)right)->leader;
}

static void form_groups(const struct sorting *sorting, struct gi_node *node)
{
    int count = sorting->rows.count;
    node->members = gi_sort_field_rows(&sorting->rows);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && in_one_run(sorting, node->members[first], node->members[end]))
            end++;
        keep_direction(sorting, node->members + first, end - first);
        cut_run(node, first, end);
    }
    if (node->frame_count > 1)
        qsort(node->groups, (size_t)node->frame_count, sizeof *node->groups, compare_groups);
}

static void warn_of_twins(const struct sorting *sorting, const struct gi_node *node,
                          struct gi_messages *warnings)
{
    const struct gi_graph *graph = sorting->graph;
    for (int i = 1; i < sorting->rows.count && sorting->over >= 0; i++) {
        int a = node->members[i - 1], b = node->members[i];
        const struct gi_frame *frames = sorting->series->frames;
        const struct gi_field_value *row = gi_field_row(&sorting->rows, a);
        if (frames[a].failed || gi_field_is_absent(row[sorting->run_width]) ||
            gi_compare_field_rows(row, gi_field_row(&sorting->rows, b), sorting->rows.width) != 0)
            continue;
        char *first = gi_frame_label(graph->inputs, &frames[a]),
             *second = gi_frame_label(graph->inputs, &frames[b]);
        gi_messages_add(warnings,
                        "[%s] %s and %s have the same keys, so over = %s combines them; a field in "
                        "load's path can tell them apart",
                        graph->pipeline->steps[node->step].name, first, second,
                        node->grouping.over);
        free(first);
        free(second);
        return;
    }
}

/* The first release saw channels only in ImageJ's and OME's descriptions. Its pipelines may combine
 * all the pages of other dialects, so those get a warning in place of the error. */
static bool tolerates_mixed_channels(const struct sorting *sorting, const struct gi_node *node)
{
    const struct gi_node *series = sorting->series;
    if (node->frame_op || sorting->by || series->fields.named & gi_field_bit(GI_FIELD_CHANNEL))
        return false;
    for (int i = 0; i < series->frame_count; i++) {
        const struct gi_hyperstack *image =
            gi_frame_page(sorting->graph->inputs, &series->frames[i])->hyperstack;
        if (series->frames[i].axes.channel >= 0 &&
            (!image || image->dialect == GI_IMAGEJ || image->dialect == GI_OME))
            return false;
    }
    return true;
}

static void warn_of_mixed_channels(const struct sorting *sorting, const struct gi_node *node,
                                   struct gi_messages *warnings)
{
    struct gi_error err;
    for (const struct gi_group *group = node->groups; group < node->groups + node->frame_count;
         group++) {
        for (int i = 0; i < group->count; i++) {
            if (gi_check_one_channel(sorting->graph, sorting->series, group->leader,
                                     node->members[group->first + i], &err))
                continue;
            gi_messages_add(warnings, "[%s] %s", sorting->graph->pipeline->steps[node->step].name,
                            err.text);
            return;
        }
    }
}

static bool is_same_in_each_group(const struct sorting *sorting, const struct gi_node *node,
                                  int field)
{
    const struct gi_node *series = sorting->series;
    for (const struct gi_group *group = node->groups; group < node->groups + node->frame_count;
         group++) {
        struct gi_field_value first = GI_NO_FIELD_VALUE;
        for (const int *member = node->members + group->first;
             member < node->members + group->first + group->count; member++) {
            struct gi_field_value value = gi_field_at(sorting->graph, series, *member, field);
            if (gi_field_is_absent(first))
                first = value;
            else if (!gi_field_is_absent(value) && gi_field_compare(first, value) != 0)
                return false;
        }
    }
    return true;
}

/* Groups along an axis keep it: each has its first frame's place, so the spacing grows. */
static void reduce_fields(const struct sorting *sorting, struct gi_node *node)
{
    struct gi_fields *fields = &node->fields;
    gi_field_set over = sorting->over < 0 ? 0 : gi_field_bit(sorting->over);
    gi_field_set stay = gi_field_bit(GI_FIELD_INDEX) | gi_field_bit(GI_FIELD_PIXEL_WIDTH) |
                        gi_field_bit(GI_FIELD_PIXEL_HEIGHT) | (node->grouping.size ? over : 0);
    gi_field_set unsure = fields->known & ~stay;
    for (int i = 0; i < sorting->shared.count; i++)
        unsure &= ~gi_field_bit(sorting->shared.all[i]);
    for (int i = 0; i < fields->count; i++)
        if (unsure & gi_field_bit(i) && !is_same_in_each_group(sorting, node, i))
            fields->known &= ~gi_field_bit(i);
    fields->keys &= node->is_series ? fields->known & (stay | ~over) : 0;
    if (sorting->by) {
        fields->keys = fields->grouped = node->is_series ? sorting->by : 0;
        fields->named |= sorting->by;
    }
}

static struct gi_frame result_frame(const struct sorting *sorting, const struct gi_node *node,
                                    struct gi_group group)
{
    const struct gi_node *series = sorting->series;
    struct gi_frame frame = series->frames[group.leader];
    const struct gi_frame *last = &series->frames[node->members[group.first + group.count - 1]];
    if (node->grouping.window)
        return frame;
    frame.failed |=
        last->index_unknown && node->grouping.size && sorting->over < 0 && !sorting->by_file;
    if (!(node->fields.known & gi_field_bit(GI_FIELD_CHANNEL)))
        frame.axes.channel = -1;
    if (!(node->fields.keys & gi_field_bit(GI_FIELD_Z)))
        frame.axes.z = -1;
    if (!(node->fields.keys & gi_field_bit(GI_FIELD_T)))
        frame.axes.t = -1;
    return frame;
}

/* Where an unreadable file belongs may be unknown. Every group that it could be part of fails. */
static void fail_possible_groups(const struct sorting *sorting, struct gi_node *node)
{
    int width = sorting->shared.count;
    for (int i = 0; i < sorting->rows.count; i++) {
        int position = node->members[i];
        if (!sorting->graph->inputs->files[sorting->series->frames[position].file].unreadable ||
            (i > 0 && sorting->series->frames[node->members[i - 1]].failed &&
             in_one_run(sorting, position, node->members[i - 1])))
            continue;
        const struct gi_field_value *unsure = gi_field_row(&sorting->rows, position);
        bool has_gap = sorting->stays_in_image;
        for (int column = 0; column < width; column++)
            has_gap |= gi_field_is_absent(unsure[column]);
        for (int group = 0; group < node->frame_count && has_gap; group++) {
            const struct gi_field_value *row =
                gi_field_row(&sorting->rows, node->groups[group].leader);
            bool may_share_image =
                row[width].number == -1 || row[width].number == unsure[width].number;
            node->frames[group].failed |=
                may_share_image && gi_field_rows_may_agree(unsure, row, width);
        }
    }
}

static bool check_axis(const struct sorting *sorting, int position, struct gi_error *err)
{
    const struct gi_frame *frame = &sorting->series->frames[position];
    struct gi_axes axes = frame->axes;
    int over = sorting->over;
    if (frame->failed || over < 0 || !sorting->stays_in_image || !(AXES & gi_field_bit(over)) ||
        *gi_axis(&axes, "CZT"[over - GI_FIELD_CHANNEL]) >= 0)
        return true;
    return gi_fail(err, GI_BAD_FILE,
                   "%s has no %s axis here; gpuimg info shows a file's axes, load's axes names "
                   "them, and over = file "
                   "combines all of its pages",
                   sorting->graph->inputs->files[frame->file].image.path,
                   gi_common_field_names[over]);
}

static bool set_results(const struct sorting *sorting, struct gi_node *node, struct gi_error *err)
{
    const struct gi_graph *graph = sorting->graph;
    node->frames = GI_NEW(struct gi_frame, (size_t)node->frame_count);
    node->owns_frames = true;
    node->origin = node->grouping.window ? sorting->series->origin : node->frames;
    for (int i = 0; i < node->frame_count; i++) {
        node->frames[i] = result_frame(sorting, node, node->groups[i]);
        if (check_axis(sorting, node->groups[i].leader, err))
            continue;
        node->frames[i].failed = true;
        if (!gi_inputs_skip(graph->inputs, graph->pipeline, node->step, "in",
                            graph->inputs->files[node->frames[i].file].image.path, err))
            return false;
    }
    fail_possible_groups(sorting, node);
    return true;
}

bool gi_group_frames(const struct gi_graph *graph, struct gi_node *node,
                     struct gi_messages *warnings, struct gi_error *err)
{
    const struct gi_node *series = &graph->nodes[node->in[0]];
    struct gi_grouping grouping = node->grouping;
    struct sorting sorting = { graph, series, .over = -1 };
    if (!read_grouping(&sorting, &grouping, err))
        return false;
    fill_rows(&sorting);
    form_groups(&sorting, node);
    warn_of_twins(&sorting, node, warnings);

    bool takes_all = !sorting.by && !sorting.by_file && sorting.over < 0;
    node->is_series = series->is_series && (!takes_all || grouping.size || grouping.window);
    node->keeps_units = series->keeps_units && node->kernel && node->kernel->keeps_units &&
                        node->kernel->keeps_units(node->args);
    node->mixes_channels = sorting.over == GI_FIELD_CHANNEL;
    if (!node->mixes_channels && tolerates_mixed_channels(&sorting, node)) {
        warn_of_mixed_channels(&sorting, node, warnings);
        node->mixes_channels = true;
    }
    node->fields = series->fields;
    if (!grouping.window)
        reduce_fields(&sorting, node);
    bool ok = set_results(&sorting, node, err);
    free(sorting.rows.values);
    return ok;
}
