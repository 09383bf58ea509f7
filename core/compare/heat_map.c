#include "core/compare/heat_map.h"

#include <png.h>

#include "core/base/memory.h"
#include "core/compare/row_walk.h"

enum { MOST_RINGED_CELLS = 40, RING_GAP = 9, RING_WIDTH = 2 };

struct gi_heat_cell {
    double sums[2]; /* of the finite samples of the reference and of the result */
    double error;
    uint32_t counts[2];
    uint8_t verdict;
};

struct gathering {
    struct gi_heat_map *map;
    const struct gi_tolerance *tolerance;
    uint8_t *verdicts;
};

static void add_to_cell(struct gi_heat_cell *cell, const double values[2], uint8_t verdict)
{
    for (int side = 0; side < 2; side++) {
        cell->sums[side] += isfinite(values[side]) ? values[side] : 0;
        cell->counts[side] += isfinite(values[side]) != 0;
    }
    cell->verdict = GI_MAX(cell->verdict, verdict);
    if (verdict == GI_TOO_FAR)
        cell->error = GI_MAX(cell->error, fabs(values[0] - values[1]));
}

static bool gather_row(void *context, struct gi_row_pair *pair)
{
    struct gathering *gathering = context;
    struct gi_heat_map *map = gathering->map;
    struct gi_shape shape = pair->result.page->shape;
    struct gi_tally unused = gi_tally_empty;
    pair->verdicts = gathering->verdicts;
    gi_tally_row(&unused, gathering->tolerance, pair);
    struct gi_heat_cell *cells = map->cells + pair->y / map->shrink * map->width;
    size_t at = 0;
    for (int x = 0; x < shape.width; x++)
        for (int channel = 0; channel < shape.channels; channel++, at++)
            add_to_cell(&cells[x / map->shrink],
                        (double[]){ pair->references[at], pair->results[at] }, pair->verdicts[at]);
    return true;
}

bool gi_heat_map_gather(const struct gi_image_file files[2], int page,
                        const struct gi_tolerance *tolerance, int side, struct gi_heat_map *map,
                        struct gi_error *err)
{
    struct gi_shape shape = files->pages[page].shape;
    int longer = GI_MAX(shape.width, shape.height), shrink = GI_DIV_UP(longer, side);
    *map = (struct gi_heat_map){ shrink, GI_MAX(side / longer, 1), GI_DIV_UP(shape.width, shrink),
                                 GI_DIV_UP(shape.height, shrink), NULL };
    map->cells = GI_NEW(struct gi_heat_cell, (size_t)map->width * (size_t)map->height);
    struct gathering gathering = { map, tolerance, GI_NEW(uint8_t, gi_row_bytes(shape, GI_UINT8)) };
    bool ok = gi_walk_rows(files, (struct gi_stretch){ page, 0, page, shape.height }, gather_row,
                           &gathering, err);
    free(gathering.verdicts);
    return ok;
}

void gi_heat_map_free(struct gi_heat_map *map)
{
    free(map->cells);
}

struct colour {
    uint8_t red, green, blue;
};

struct scales {
    double dark, light; /* the reference's 1st and 99th percentiles */
    double largest_error;
    int bad_cells;
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct scales find_scales(const struct gi_heat_map *map)
{
    struct scales scales = { 0 };
    size_t cell_count = (size_t)map->width * (size_t)map->height, count = 0;
    double *means = GI_NEW(double, cell_count);
    for (size_t i = 0; i < cell_count; i++) {
        const struct gi_heat_cell *cell = &map->cells[i];
        if (cell->counts[0] > 0 && i % (1 + cell_count / 30011) == 0) /* a subsample is enough */
            means[count++] = cell->sums[0] / cell->counts[0];
        scales.largest_error = GI_MAX(scales.largest_error, cell->error);
        scales.bad_cells += cell->verdict >= GI_TOO_FAR;
    }
    qsort(means, count, sizeof *means, compare_doubles);
    if (count > 0) {
        scales.dark = means[count / 100];
        scales.light = means[count - 1 - count / 100];
    }
    free(means);
    return scales;
}

static uint8_t level(double fraction, double most)
{
    return (uint8_t)(most * (fraction > 1 ? 1 : fraction > 0 ? fraction : 0));
}

static struct colour shade(const struct gi_heat_cell *cell, int side, const struct scales *scales,
                           double brightest)
{
    if (cell->counts[side] == 0)
        return (struct colour){ 0, level(0.25, brightest), level(0.25, brightest) };
    double above = cell->sums[side] / cell->counts[side] - scales->dark;
    uint8_t grey = level(
        above == 0 && scales->light == scales->dark ? 0.5 : above / (scales->light - scales->dark),
        brightest);
    return (struct colour){ grey, grey, grey };
}

static struct colour heat(const struct gi_heat_cell *cell, const struct scales *scales)
{
    if (cell->verdict == GI_MISMATCHED)
        return (struct colour){ 255, 0, 255 };
    if (cell->verdict == GI_TOO_FAR)
        return (struct colour){ 255, level(sqrt(cell->error / scales->largest_error), 255), 0 };
    struct colour dim = shade(cell, 0, scales, 80);
    if (cell->verdict == GI_TOLERATED)
        dim.blue += 90;
    return dim;
}

struct canvas {
    int width, height;
    struct colour *pixels;
};

static void draw_ring(struct canvas canvas, double x, double y, double radius)
{
    int reach = (int)radius + RING_WIDTH + 1;
    for (int row = GI_MAX((int)y - reach, 0); row < GI_MIN((int)y + reach, canvas.height); row++)
        for (int column = GI_MAX((int)x - reach, 0); column < GI_MIN((int)x + reach, canvas.width);
             column++) {
            double beyond = hypot(column + 0.5 - x, row + 0.5 - y) - radius;
            if (beyond >= 0 && beyond < RING_WIDTH)
                canvas.pixels[row * canvas.width + column] = (struct colour){ 255, 255, 255 };
        }
}

static void fill_square(struct canvas canvas, int x, int y, int side, struct colour colour)
{
    for (int row = GI_MAX(y, 0); row < GI_MIN(y + side, canvas.height); row++)
        for (int column = GI_MAX(x, 0); column < GI_MIN(x + side, canvas.width); column++)
            canvas.pixels[row * canvas.width + column] = colour;
}

/* Makes bad cells easy to see: rings if they are few, a one-pixel margin if they are sparse. */
static void stress_bad_cells(struct canvas canvas, const struct gi_heat_map *map,
                             const struct scales *scales)
{
    int side = map->magnify, count = map->width * map->height;
    int margin = side < 3 && scales->bad_cells < count / 50;
    for (int i = 0; i < count && scales->bad_cells <= MOST_RINGED_CELLS; i++) {
        int x = i % map->width * side, y = i / map->width * side;
        if (map->cells[i].verdict >= GI_TOO_FAR)
            draw_ring(canvas, x + 0.5 * side, y + 0.5 * side, 0.71 * side + RING_GAP);
    }
    for (int i = 0; i < count; i++)
        if (map->cells[i].verdict >= GI_TOO_FAR)
            fill_square(canvas, i % map->width * side - margin, i / map->width * side - margin,
                        side + 2 * margin, heat(&map->cells[i], scales));
}

static struct gi_text encode(struct canvas canvas)
{
    png_image image = { .version = PNG_IMAGE_VERSION,
                        .width = (png_uint_32)canvas.width,
                        .height = (png_uint_32)canvas.height,
                        .format = PNG_FORMAT_RGB,
                        .flags = PNG_IMAGE_FLAG_FAST };
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    char *data = gi_alloc(bytes, 1);
    if (!png_image_write_to_memory(&image, data, &bytes, 0, canvas.pixels, 0, NULL))
        gi_out_of_memory(bytes);
    struct gi_text png = { 0 };
    gi_text_add(&png, data, bytes);
    free(data);
    return png;
}

struct gi_text gi_heat_map_paint(const struct gi_heat_map *map, enum gi_panel panel)
{
    int side = map->magnify;
    struct scales scales = find_scales(map);
    struct canvas canvas = { map->width * side, map->height * side, NULL };
    canvas.pixels = GI_NEW(struct colour, (size_t)canvas.width * (size_t)canvas.height);
    for (int i = 0; i < map->width * map->height; i++)
        fill_square(canvas, i % map->width * side, i / map->width * side, side,
                    panel == GI_PANEL_DIFFERENCE ? heat(&map->cells[i], &scales)
                                                 : shade(&map->cells[i], (int)panel, &scales, 255));
    if (panel == GI_PANEL_DIFFERENCE)
        stress_bad_cells(canvas, map, &scales);
    struct gi_text png = encode(canvas);
    free(canvas.pixels);
    return png;
}
