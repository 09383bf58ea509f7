/* The text of a `stats` or `histogram` output, from the numbers of its frames. */
#ifndef GI_CORE_RUN_TABLE_H
#define GI_CORE_RUN_TABLE_H

#include "core/base/text.h"
#include "core/plan/plan.h"

/* Start it zeroed. */
struct gi_table {
    double **pages; /* a histogram adds all to the first */
    int page_count;
};

/* Takes over the numbers. Pages may come in any order, but one at a time. */
void gi_table_add(struct gi_table *table, const struct gi_plan *plan,
                  const struct gi_output *output, int page, double *numbers);
bool gi_table_write(const struct gi_table *table, const struct gi_plan *plan,
                    const struct gi_output *output, int fd, struct gi_error *err);
void gi_table_free(struct gi_table *table);

#endif
