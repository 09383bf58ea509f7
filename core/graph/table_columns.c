#include "core/graph/table_columns.h"

#include "core/base/memory.h"
#include "core/base/spelling.h"

static void add(struct gi_table_columns *columns, const char *name, int source)
{
    int count = columns->count;
    *GI_APPEND(columns->names, count) = name;
    *GI_APPEND(columns->sources, columns->count) = source;
}

static struct gi_table_columns all_columns(const struct gi_node *node)
{
    struct gi_table_columns all = { .records = node->frame_op->columns(node->args) };
    for (int i = 0; i < all.records.count; i++)
        all.adds_up |= all.records.all[i].type == GI_COLUMN_TOTAL;
    if (!all.adds_up) {
        add(&all, "index", GI_FROM_INDEX);
        add(&all, "file", GI_FROM_FILE);
        add(&all, "page", GI_FROM_PAGE);
    }
    for (int i = 0; i < all.records.count; i++)
        if (all.records.all[i].name)
            add(&all, all.records.all[i].name, i);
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

bool gi_choose_columns(const struct gi_node *records, const struct gi_table_keys *keys,
                       struct gi_table_columns *columns, struct gi_error *err)
{
    struct gi_table_columns all = *columns = all_columns(records);
    if (keys->columns.count == 0)
        return true;
    *columns = (struct gi_table_columns){ .records = all.records, .adds_up = all.adds_up };
    bool ok = true;
    for (int i = 0; i < keys->columns.count && ok; i++)
        ok = pick(&all, keys->columns.all[i].name, columns, err);
    free(all.names);
    free(all.sources);
    return ok;
}
