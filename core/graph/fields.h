/* The fields of a node's frames. */
#ifndef GI_CORE_GRAPH_FIELDS_H
#define GI_CORE_GRAPH_FIELDS_H

#include "core/graph/node.h"

/* Whether or not the field is still known. Absent if this frame lacks it. */
struct gi_field_value gi_field_at(const struct gi_graph *graph, const struct gi_node *node,
                                  int position, int field);

/* -1 unless the node's frames have a field of that name. */
int gi_known_field(const struct gi_node *node, const char *name);
/* Likewise, but says why not. Every frame that has not failed must have a value. */
int gi_require_field(const struct gi_graph *graph, const struct gi_node *node, const char *name,
                     struct gi_error *err);

/* Whether {name} from a variable means this field, which may be -1, rather than plain text. */
static inline bool gi_may_be_placeholder(const struct gi_node *node, int field)
{
    return field >= 0 &&
           (node->fields.named | node->fields.keys | node->fields.pinned) & gi_field_bit(field);
}

/* Fills in a valid template for one frame. The caller frees the path. */
char *gi_frame_path(const struct gi_graph *graph, const struct gi_node *node, int position,
                    const char *template);

/* The numbers of the fields in the set: those that a load declares in its order, among the axes. */
struct gi_field_list {
    int all[GI_MAX_FIELDS];
    int count;
};
struct gi_field_list gi_field_list(const struct gi_fields *fields, gi_field_set set);

/* "well = A01, site = 2". The caller frees it. */
char *gi_fields_label(const struct gi_graph *graph, const struct gi_node *node, int position,
                      const struct gi_field_list *list);

/* A row of values for each frame of a node. */
struct gi_field_rows {
    struct gi_field_value *values; /* the caller frees them */
    int width, count;
};

/* `spare` more columns follow, for the caller to fill. */
struct gi_field_rows gi_field_rows(const struct gi_graph *graph, const struct gi_node *node,
                                   const struct gi_field_list *list, int spare);

static inline struct gi_field_value *gi_field_row(const struct gi_field_rows *rows, int position)
{
    return rows->values + (size_t)position * (size_t)rows->width;
}

int gi_compare_field_rows(const struct gi_field_value *a, const struct gi_field_value *b,
                          int width);
/* The positions, ordered by their rows and then by themselves. The caller frees them. */
int *gi_sort_field_rows(const struct gi_field_rows *rows);
/* Whether they could be equal if the absent values of `failed`, an unreadable frame, were known. */
bool gi_field_rows_may_agree(const struct gi_field_value *failed,
                             const struct gi_field_value *other, int width);

#endif
