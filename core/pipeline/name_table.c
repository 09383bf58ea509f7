#include "core/pipeline/name_table.h"

#include <search.h>
#include <strings.h>

#include "core/base/memory.h"

struct item {
    const char *name;
    int number;
};

static int compare_items(const void *a, const void *b)
{
    return strcasecmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

void gi_name_table_set(struct gi_name_table *table, const char *name, int number)
{
    struct item *item = GI_NEW(struct item, 1);
    *item = (struct item){ name, number };
    struct item **held = tsearch(item, &table->root, compare_items);
    if (!held)
        gi_out_of_memory(sizeof *item);
    if (*held != item) {
        **held = *item;
        free(item);
    }
}

int gi_name_table_get(const struct gi_name_table *table, const char *name)
{
    struct item **held = tfind(&(struct item){ .name = name }, &table->root, compare_items);
    return held ? (*held)->number : -1;
}

void gi_name_table_free(struct gi_name_table *table)
{
    tdestroy(table->root, free);
    table->root = NULL;
}
