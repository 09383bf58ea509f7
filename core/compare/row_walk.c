#include "core/compare/row_walk.h"

#include "core/base/memory.h"
#include "core/formats/reading.h"

enum { BAND_SAMPLES = 64 << 10 }; /* both bands stay in a core's cache */

struct side {
    const struct gi_image_file *file;
    struct gi_reader *reader;
    struct gi_buffer band, values;
    /* A page whose stored samples are not its values is compared as float64. */
    struct gi_buffer stored;
    struct gi_page page;
};

static void convert(struct side *side, const struct gi_reading *reading, size_t count)
{
    const void *stored = side->stored.data;
    size_t channels = (size_t)side->page.shape.channels;
    for (size_t i = 0; i < count; i++) {
        struct gi_scale scale = reading->scales ? reading->scales[i % channels] : gi_scale_of(1, 0);
        ((double *)side->band.data)[i] =
            gi_sample_is_nodata(stored, i, reading->type, reading->nodata)
                ? NAN
                : gi_sample_scaled(stored, i, reading->type, scale);
    }
}

static bool read_band(struct side *side, int number, struct gi_rows rows, struct gi_error *err)
{
    const struct gi_page *page = &side->file->pages[number];
    struct gi_reading reading = gi_page_reading(page, (struct gi_reading_choices){ 0 });
    bool converts = reading.scales || reading.hole_colour;
    side->page =
        converts ? (struct gi_page){ .shape = page->shape, .type = GI_FLOAT64, .bits = 64 } : *page;
    size_t bytes = gi_row_bytes(page->shape, side->page.type) * (size_t)rows.count;
    if (!gi_buffer_reserve(&side->band, bytes, err) ||
        (converts && !gi_buffer_reserve(&side->stored, bytes, err)) ||
        !gi_buffer_reserve(&side->values, gi_row_bytes(page->shape, GI_FLOAT64), err))
        return gi_error_wrap(err, "%s:", side->file->path);
    if (!side->reader)
        side->reader = gi_reader_open(side->file, err);
    if (!side->reader || !gi_read_with_holes(side->reader, number, &reading, rows,
                                             (struct gi_span){ 0, page->shape.width },
                                             converts ? side->stored.data : side->band.data, err))
        return false;
    if (converts)
        convert(side, &reading, bytes / sizeof(double));
    return true;
}

static struct gi_stored_row row_in_band(const struct side *side, int row)
{
    const struct gi_page *page = &side->page;
    return (struct gi_stored_row){
        (const char *)side->band.data + (size_t)row * gi_row_bytes(page->shape, page->type), page
    };
}

static bool walk(struct side sides[2], struct gi_stretch stretch, gi_row_visit *visit,
                 void *context, struct gi_error *err)
{
    for (int page = stretch.first_page; page <= stretch.last_page; page++) {
        struct gi_shape shape = sides->file->pages[page].shape;
        int step = (int)GI_DIV_UP(BAND_SAMPLES, gi_row_bytes(shape, GI_UINT8));
        int end = page == stretch.last_page ? stretch.end_row : shape.height;
        for (int y = page == stretch.first_page ? stretch.first_row : 0; y < end; y += step) {
            struct gi_rows rows = { y, GI_MIN(step, end - y) };
            if (!read_band(&sides[0], page, rows, err) || !read_band(&sides[1], page, rows, err))
                return false;
            for (int row = 0; row < rows.count; row++) {
                struct gi_row_pair pair = { .result = row_in_band(&sides[0], row),
                                            .reference = row_in_band(&sides[1], row),
                                            .page = page,
                                            .y = y + row,
                                            .results = sides[0].values.data,
                                            .references = sides[1].values.data };
                if (!visit(context, &pair))
                    return true;
            }
        }
    }
    return true;
}

bool gi_walk_rows(const struct gi_image_file files[2], struct gi_stretch stretch,
                  gi_row_visit *visit, void *context, struct gi_error *err)
{
    struct side sides[2] = { { .file = &files[0] }, { .file = &files[1] } };
    bool ok = walk(sides, stretch, visit, context, err);
    for (int i = 0; i < 2; i++) {
        gi_reader_close(sides[i].reader);
        gi_buffer_free(&sides[i].band);
        gi_buffer_free(&sides[i].values);
        gi_buffer_free(&sides[i].stored);
    }
    return ok;
}
