/* A case-insensitive map from names to integers. Start it zeroed. */
#ifndef GI_CORE_PIPELINE_NAME_TABLE_H
#define GI_CORE_PIPELINE_NAME_TABLE_H

struct gi_name_table {
    void *root;
};

/* The name must outlive the table. Replaces the name's earlier value. */
void gi_name_table_set(struct gi_name_table *table, const char *name, int number);
/* -1 if there is no such name. */
int gi_name_table_get(const struct gi_name_table *table, const char *name);
void gi_name_table_free(struct gi_name_table *table);

#endif
