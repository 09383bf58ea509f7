/* Compares two tables, in CSV or JSON, field by field: numbers within the tolerance, and text as it
 * is. Of a path only the last part counts, since the rest depends on where the run was started. In
 * any other text, such as SVG, each line is a field. */
#ifndef GI_CORE_COMPARE_TABLES_H
#define GI_CORE_COMPARE_TABLES_H

#include "core/compare/comparison.h"
#include "core/formats/tables/table.h"

/* As gi_compare_images. A place's y is a line, and its x a field of that line. */
void gi_compare_tables(const struct gi_table_format *format, const char *result_path,
                       struct gi_comparison *comparison);

#endif
