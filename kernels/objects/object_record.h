/* One object's row of `measure`. Until it is finished, the row holds the object's running totals,
 * so that no other memory grows with the number of objects. */
#ifndef GI_KERNELS_OBJECTS_OBJECT_RECORD_H
#define GI_KERNELS_OBJECTS_OBJECT_RECORD_H

#include "kernels/objects/ops.h"
#include "kernels/objects/run_measures.h"

/* Coordinates in the sums count from the object's first pixel, which keeps them exact in all but
 * huge objects. */
struct gi_object_totals {
    double area, first_x, top, left, right, bottom;
    double x, y, xx, xy, yy;
    double runs, open_above, open_diagonally;
    struct gi_moments values[];
};

_Static_assert(sizeof(struct gi_object_totals) ==
                       (GI_SHAPE_COLUMNS + GI_HIDDEN_COLUMNS) * sizeof(double) &&
                   sizeof(struct gi_moments) == GI_VALUE_COLUMNS * sizeof(double),
               "the totals fill a record");

/* Runs come in reading order. */
static inline void gi_add_run(struct gi_object_totals *totals, const struct gi_run_shape *run,
                              int y)
{
    if (totals->area == 0) {
        totals->first_x = totals->left = run->start;
        totals->top = y;
    }
    double length = run->length, dy = y - totals->top;
    double middle = run->start - totals->first_x + (length - 1) / 2, sum_x = length * middle;
    totals->area += length;
    totals->left = GI_MIN(totals->left, run->start);
    totals->right = GI_MAX(totals->right, run->start + length);
    totals->bottom = y + 1;
    totals->x += sum_x;
    totals->y += length * dy;
    totals->xx += sum_x * middle + (length * length - 1) * length / 12;
    totals->xy += sum_x * dy;
    totals->yy += length * dy * dy;
    totals->runs++;
    totals->open_above += run->open_above;
    totals->open_diagonally += run->open_diagonally;
}

/* Names the columns of the shape. Those of the values, from gi_value_columns, are the caller's. */
void gi_object_table_init(struct gi_object_table *table, bool physical, int value_count);
extern const char *const gi_value_columns[GI_VALUE_COLUMNS];

/* The unit of lengths, and what follows from it. */
struct gi_length_units {
    double width, height;
    double per_run, per_open_above, per_open_diagonally; /* of perimeter */
};

struct gi_length_units gi_length_units_of(double width, double height);

/* Turns the totals into the table's numbers, in place. */
void gi_finish_record(double *record, int label, int value_count,
                      const struct gi_length_units *pixel);

#endif
