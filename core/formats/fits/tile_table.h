/* Checks the table that holds a compressed image. cfitsio trusts the lengths that it finds there,
 * and overruns its buffers or never returns if they are wrong. */
#ifndef GI_CORE_FORMATS_FITS_TILE_TABLE_H
#define GI_CORE_FORMATS_FITS_TILE_TABLE_H

#include <stdatomic.h>

#include "core/formats/raw_planes.h"

/* A column whose cells point into the heap. */
struct gi_heap_column {
    uint64_t at;     /* within a row */
    int field_bytes; /* of a cell's count, and of its offset */
    int item_bytes;
    bool holds_tiles; /* in the image's own codec */
};

struct gi_tile_table {
    uint64_t at, bytes, row_bytes, rows, heap_at; /* `heap_at` counts from `at` */
    double tile_pixels;
    double datasum; /* or -1 */
    struct gi_heap_column columns[4];
    int column_count;
    atomic_bool is_checked;
};

/* Fills in the rest of a table whose `at` and `bytes` are set. False if the cards do not fit. */
bool gi_tile_table_describe(const char *cards, struct gi_tile_table *table);

/* `codec` is a page's. */
bool gi_tile_table_check(struct gi_tile_table *table, const char *codec,
                         struct gi_raw_reader *reader, struct gi_error *err);

#endif
