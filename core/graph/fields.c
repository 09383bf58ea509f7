#include "core/graph/fields.h"

#include "core/base/memory.h"
#include "core/graph/lineage.h"
#include "core/pipeline/path_template.h"

struct gi_field_value gi_field_at(const struct gi_graph *graph, const struct gi_node *node,
                                  int position, int field)
{
    const struct gi_frame *frame = gi_node_frame(node, position);
    if (field == GI_FIELD_INDEX)
        return gi_field_number(node->is_series ? position : 0);
    bool is_size = field == GI_FIELD_PIXEL_WIDTH || field == GI_FIELD_PIXEL_HEIGHT;
    if (!is_size || node->fields.all[field].origin != GI_FIELD_OWN)
        return gi_frame_field(graph->inputs, frame, field);
    struct gi_point size = gi_frame_pixel_size(graph, frame);
    double length = field == GI_FIELD_PIXEL_WIDTH ? size.x : size.y;
    return length != 0 ? gi_field_number(length) : GI_NO_FIELD_VALUE;
}

int gi_known_field(const struct gi_node *node, const char *name)
{
    int field = gi_fields_find(&node->fields, name);
    return field >= 0 && node->fields.known & gi_field_bit(field) ? field : -1;
}

static void refuse_absent(const struct gi_graph *graph, const struct gi_frame *frame, int field,
                          const char *name, struct gi_error *err)
{
    const char *path = graph->inputs->files[frame->file].image.path;
    if (field == GI_FIELD_PIXEL_WIDTH || field == GI_FIELD_PIXEL_HEIGHT)
        gi_error_set(err, GI_BAD_FILE, "%s states no pixel size, so it has no %s", path, name);
    else
        gi_error_set(
            err, GI_BAD_FILE,
            "%s has no %s axis; gpuimg info shows a file's axes, and load's axes names them", path,
            name);
}

static void refuse_unknown(const struct gi_graph *graph, const struct gi_node *node,
                           const char *name, struct gi_error *err)
{
    struct gi_names known = { 0 };
    for (int i = 0; i < node->fields.count; i++)
        if (node->fields.known & gi_field_bit(i) && i != GI_FIELD_PIXEL_WIDTH &&
            i != GI_FIELD_PIXEL_HEIGHT)
            gi_names_add(&known, node->fields.all[i].name, strlen(node->fields.all[i].name));
    char *advice = gi_field_advice(&known, name);
    gi_error_set(err, GI_BAD_USAGE, "%s has no field %.100s%s", gi_node_name(graph, node), name,
                 advice);
    free(advice);
    gi_names_free(&known);
}

int gi_require_field(const struct gi_graph *graph, const struct gi_node *node, const char *name,
                     struct gi_error *err)
{
    int field = gi_fields_find(&node->fields, name);
    if (field < 0) {
        refuse_unknown(graph, node, name, err);
        return -1;
    }
    bool all_failed = true;
    for (int position = 0; position < node->frame_count; position++) {
        const struct gi_frame *frame = &node->frames[position];
        all_failed &= frame->failed;
        if (!frame->failed && gi_field_is_absent(gi_field_at(graph, node, position, field))) {
            refuse_absent(graph, frame, field, name, err);
            return -1;
        }
    }
    if (all_failed || node->fields.known & gi_field_bit(field))
        return field;
    gi_error_set(err, GI_BAD_USAGE,
                 "%s no longer has the field %s, because it combines frames that differ in it: by "
                 "= %s keeps them apart",
                 gi_node_name(graph, node), name, name);
    return -1;
}

struct place {
    const struct gi_graph *graph;
    const struct gi_node *node;
    int position;
    char *unknown; /* stands for what a failed frame lacks */
};

static bool find_for_path(const void *context, const char *name, bool is_sure,
                          struct gi_field_value *value)
{
    const struct place *place = context;
    const struct gi_fields *fields = &place->node->fields;
    int field = gi_fields_find(fields, name);
    if (field < 0 || (!is_sure && !gi_may_be_placeholder(place->node, field)) ||
        (field >= GI_FIELD_STEM && field <= GI_FIELD_INDEX &&
         fields->all[field].origin == GI_FIELD_OWN))
        return false;
    *value = gi_field_at(place->graph, place->node, place->position, field);
    if (gi_field_is_absent(*value) && place->unknown)
        *value = gi_field_from_path(place->unknown);
    return true;
}

char *gi_frame_path(const struct gi_graph *graph, const struct gi_node *node, int position,
                    const char *template)
{
    const struct gi_frame *frame = gi_node_frame(node, position);
    const struct gi_input *input = &graph->inputs->files[frame->file];
    struct place place = { graph, node, position,
                           frame->failed ? gi_sprintf("unknown%d", position) : NULL };
    struct gi_path_fields fields = { input->image.path + input->below, frame->page, position,
                                     find_for_path, &place };
    char *path = gi_path_template_fill(template, &fields);
    free(place.unknown);
    return path;
}

static int compare_declarations(const void *left, const void *right, void *context)
{
    const struct gi_field *all = context, *a = &all[*(const int *)left],
                          *b = &all[*(const int *)right];
    static const int order[] = {
        [GI_FIELD_IN_PATH] = 0, [GI_FIELD_IN_AXES] = 1, [GI_FIELD_OWN] = 2, [GI_FIELD_IN_HEADER] = 3
    };
    return a->origin != b->origin ? order[a->origin] - order[b->origin]
           : a->slot != b->slot   ? a->slot - b->slot
                                  : (int)(a - b);
}

struct gi_field_list gi_field_list(const struct gi_fields *fields, gi_field_set set)
{
    struct gi_field_list list = { 0 };
    for (int i = 0; i < fields->count; i++)
        if (set & gi_field_bit(i))
            list.all[list.count++] = i;
    qsort_r(list.all, (size_t)list.count, sizeof *list.all, compare_declarations, fields->all);
    return list;
}

char *gi_fields_label(const struct gi_graph *graph, const struct gi_node *node, int position,
                      const struct gi_field_list *list)
{
    struct gi_text text = { 0 };
    struct gi_number_label label;
    for (int i = 0; i < list->count; i++)
        gi_text_printf(&text, "%s%s = %.60s", i ? ", " : "", node->fields.all[list->all[i]].name,
                       gi_field_spelling(gi_field_at(graph, node, position, list->all[i]), &label));
    return gi_text_take(&text);
}

struct gi_field_rows gi_field_rows(const struct gi_graph *graph, const struct gi_node *node,
                                   const struct gi_field_list *list, int spare)
{
    struct gi_field_rows rows = { .width = list->count + spare, .count = node->frame_count };
    rows.values = GI_NEW(struct gi_field_value, (size_t)rows.width * (size_t)rows.count + 1);
    for (int position = 0; position < rows.count; position++)
        for (int i = 0; i < list->count; i++)
            gi_field_row(&rows, position)[i] = gi_field_at(graph, node, position, list->all[i]);
    return rows;
}

int gi_compare_field_rows(const struct gi_field_value *a, const struct gi_field_value *b, int width)
{
    int order = 0;
    for (int i = 0; i < width && order == 0; i++)
        order = gi_field_compare(a[i], b[i]);
    return order;
}

static int compare_positions(const void *left, const void *right, void *context)
{
    const struct gi_field_rows *rows = context;
    int a = *(const int *)left, b = *(const int *)right;
    int order = gi_compare_field_rows(gi_field_row(rows, a), gi_field_row(rows, b), rows->width);
    return order ? order : a - b;
}

int *gi_sort_field_rows(const struct gi_field_rows *rows)
{
    int *positions = GI_NEW(int, (size_t)rows->count);
    for (int i = 0; i < rows->count; i++)
        positions[i] = i;
    qsort_r(positions, (size_t)rows->count, sizeof *positions, compare_positions, (void *)rows);
    return positions;
}

bool gi_field_rows_may_agree(const struct gi_field_value *failed,
                             const struct gi_field_value *other, int width)
{
    for (int i = 0; i < width; i++)
        if (!gi_field_is_absent(failed[i]) && gi_field_compare(failed[i], other[i]) != 0)
            return false;
    return true;
}
