/* Compares two CSV or JSON tables field by field: numbers within the tolerance, text exactly. Paths
 * are compared by file name, as folders vary between runs. Other text goes line by line. */
#ifndef GI_CORE_COMPARE_TABLES_H
#define GI_CORE_COMPARE_TABLES_H

#include "core/compare/comparison.h"
#include "core/formats/tables/table.h"

/* Like gi_compare_images. In a gi_place, y is the line and x the field. */
void gi_compare_tables(const struct gi_table_format *format, const char *result_path,
                       struct gi_comparison *comparison);

#endif
