#include "core/graph/table_columns.h"

#include "core/base/memory.h"
#include "core/base/spelling.h"
#include "core/graph/fields.h"

static void add(struct gi_table_columns *columns, const char *name, int source)
{
    int count = columns->count;
    *GI_APPEND(columns->names, count) = name;
    *GI_APPEND(columns->sources, columns->count) = source;
}

static bool is_record_column(const struct gi_table_columns *columns, const char *name)
{
    for (int i = 0; i < columns->records.count; i++)
        if (columns->records.all[i].name && strcasecmp(columns->records.all[i].name, name) == 0)
            return true;
    return false;
}

/* The records' own channel column shows that field. Any other field of a column's name, such as x,
 * becomes frame_x. */
static void add_fields(struct gi_graph *graph, const struct gi_node *node, gi_field_set set,
                       struct gi_table_columns *columns)
{
    set &= node->fields.known & ~(gi_field_bit(GI_FIELD_FILE) | gi_field_bit(GI_FIELD_PAGE) |
                                  gi_field_bit(GI_FIELD_INDEX));
    struct gi_field_list list = gi_field_list(&node->fields, columns->adds_up ? 0 : set);
    for (int i = 0; i < list.count; i++) {
        char *name = node->fields.all[list.all[i]].name;
        if (is_record_column(columns, name)) {
            if (list.all[i] == GI_FIELD_CHANNEL)
                continue;
            name = *GI_APPEND(graph->owned, graph->owned_count) = gi_sprintf("frame_%s", name);
        }
        add(columns, name, GI_FROM_FIELDS - list.all[i]);
    }
}

/* With `every_field`, also those that a table has only if `columns` asks for them. */
static struct gi_table_columns all_columns(struct gi_graph *graph, const struct gi_node *node,
                                           bool every_field)
{
    struct gi_table_columns all = { .records = node->frame_op->columns(node->args) };
    for (int i = 0; i < all.records.count; i++)
        all.adds_up |= all.records.all[i].type == GI_COLUMN_TOTAL;
    if (!all.adds_up) {
        add(&all, "index", GI_FROM_INDEX);
        add(&all, "file", GI_FROM_FILE);
        add(&all, "page", GI_FROM_PAGE);
    }
    if (every_field || !all.records.fields_last)
        add_fields(graph, node, every_field ? node->fields.known : node->fields.keys, &all);
    for (int i = 0; i < all.records.count; i++)
        if (all.records.all[i].name)
            add(&all, all.records.all[i].name, i);
    if (!every_field && all.records.fields_last)
        add_fields(graph, node, node->fields.named, &all);
    return all;
}

static bool pick(const struct gi_table_columns *all, const char *name,
                 struct gi_table_columns *picked, struct gi_error *err)
{
    struct gi_speller speller = { .typed = name };
    for (int i = 0; i < all->count; i++) {
        if (strcasecmp(all->names[i], name) == 0) {
            add(picked, all->names[i], all->sources[i]);
            return true;
        }
        gi_speller_offer(&speller, all->names[i]);
    }
    return gi_fail(err, GI_BAD_USAGE, "there is no column '%s'%s", name,
                   gi_speller_hint(&speller).chars);
}

bool gi_choose_columns(struct gi_graph *graph, const struct gi_node *records,
                       const struct gi_table_keys *keys, struct gi_table_columns *columns,
                       struct gi_error *err)
{
    struct gi_table_columns all = *columns = all_columns(graph, records, keys->columns.count > 0);
    if (keys->columns.count == 0)
        return true;
    *columns = (struct gi_table_columns){ .records = all.records, .adds_up = all.adds_up };
    bool ok = true;
    for (int i = 0; i < keys->columns.count && ok; i++) {
        const char *name = keys->columns.all[i].name;
        ok = pick(&all, name, columns, err);
        if (!ok && !all.adds_up && gi_fields_find(&records->fields, name) >= 0)
            gi_require_field(graph, records, name, err); /* says why it is missing */
    }
    free(all.names);
    free(all.sources);
    return ok;
}
