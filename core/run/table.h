/* Writes one table from the records of its frames, in series order. Any thread may add a frame. */
#ifndef GI_CORE_RUN_TABLE_H
#define GI_CORE_RUN_TABLE_H

#include "core/plan/plan.h"

struct gi_table;

/* `fd` is an empty file, and stays the caller's. Up to `reorder_bytes` of early rows are held. */
struct gi_table *gi_table_open(const struct gi_plan *plan, const struct gi_output *output, int fd,
                               size_t reorder_bytes);
/* May wait until the earlier pages have come, so those must be under way. */
bool gi_table_add(struct gi_table *table, int page, const struct gi_records *records,
                  struct gi_error *err);
/* Says that some pages will never come. Waiting and later calls add nothing. */
void gi_table_abandon(struct gi_table *table);
bool gi_table_finish(struct gi_table *table, struct gi_error *err);
/* Accepts NULL. */
void gi_table_free(struct gi_table *table);

#endif
