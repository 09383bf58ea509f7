#include "kernels/objects/object_record.h"

#include "kernels/pointwise/elementary.h"

enum { LABEL, AREA, X, Y, LEFT, TOP, WIDTH, HEIGHT, PERIMETER, MAJOR, MINOR, ANGLE };

const char *const gi_value_columns[GI_VALUE_COLUMNS] = { "mean", "min", "max", "sum", "std" };

void gi_object_table_init(struct gi_object_table *table, bool physical, int value_count)
{
    static const char *const names[GI_SHAPE_COLUMNS] = {
        "label", "area",   "x",         "y",     "left",  "top",
        "width", "height", "perimeter", "major", "minor", "angle",
    };
    *table = (struct gi_object_table){ .physical = physical, .value_count = value_count };
    for (int i = 0; i < GI_SHAPE_COLUMNS; i++) {
        bool counts_pixels = i == AREA || (i >= LEFT && i <= HEIGHT);
        bool is_integer = i == LABEL || (counts_pixels && !physical);
        table->columns[i] =
            (struct gi_column){ names[i], is_integer ? GI_COLUMN_INTEGER : GI_COLUMN_REAL };
    }
}

/* Crofton's formula: each line that enters the object counts with the distance between such lines,
 * times the angle that their direction stands for. For square pixels those angles are all pi/4. */
struct gi_length_units gi_length_units_of(double width, double height)
{
    double slope = gi_atan2(height, width);
    return (struct gi_length_units){
        .width = width,
        .height = height,
        .per_run = slope * height,
        .per_open_above = (M_PI_2 - slope) * width,
        .per_open_diagonally = M_PI_4 * width * height / sqrt(width * width + height * height),
    };
}

static void find_ellipse(const struct gi_object_totals *totals, const struct gi_length_units *pixel,
                         double *shape)
{
    double n = totals->area, width = pixel->width, height = pixel->height;
    /* The covariances, times n^2. */
    double xx = (n * totals->xx - totals->x * totals->x) * (width * width);
    double xy = (n * totals->xy - totals->x * totals->y) * (width * height);
    double yy = (n * totals->yy - totals->y * totals->y) * (height * height);
    double spread = sqrt((xx - yy) * (xx - yy) + 4 * xy * xy);
    shape[MAJOR] = 4 * sqrt((xx + yy + spread) / 2) / n;
    shape[MINOR] = 4 * sqrt(GI_MAX(xx + yy - spread, 0) / 2) / n;
    /* Rows count downward, so counter-clockwise is the negative sense. */
    double angle = gi_atan2(-2 * xy, xx - yy) / M_PI * 90;
    shape[ANGLE] = angle <= -90 ? 90 : angle + 0.0;
}

void gi_finish_record(double *record, int label, int value_count,
                      const struct gi_length_units *pixel)
{
    const struct gi_object_totals *totals = (const struct gi_object_totals *)record;
    double n = totals->area;
    double shape[GI_SHAPE_COLUMNS + GI_HIDDEN_COLUMNS] = {
        [LABEL] = label,
        [AREA] = n * (pixel->width * pixel->height),
        [X] = (totals->x + n * totals->first_x) / n * pixel->width,
        [Y] = (totals->y + n * totals->top) / n * pixel->height,
        [LEFT] = totals->left * pixel->width,
        [TOP] = totals->top * pixel->height,
        [WIDTH] = (totals->right - totals->left) * pixel->width,
        [HEIGHT] = (totals->bottom - totals->top) * pixel->height,
        [PERIMETER] = totals->runs * pixel->per_run + totals->open_above * pixel->per_open_above +
                      totals->open_diagonally * pixel->per_open_diagonally,
    };
    find_ellipse(totals, pixel, shape);
    for (int i = 0; i < value_count; i++) {
        struct gi_moments own = totals->values[i];
        double mean = own.count ? own.sum / own.count : NAN;
        double numbers[GI_VALUE_COLUMNS] = { mean, own.count ? own.min : NAN,
                                             own.count ? own.max : NAN, own.sum,
                                             isfinite(mean) ? sqrt(own.squares / own.count) : NAN };
        memcpy(record + GI_COUNT(shape) + (size_t)i * GI_VALUE_COLUMNS, numbers, sizeof numbers);
    }
    memcpy(record, shape, sizeof shape);
}
