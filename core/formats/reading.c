#include "core/formats/reading.h"

#include "core/base/memory.h"

enum { CHUNK_BYTES = 256 << 10 };

static bool marks_holes(const struct gi_reading *reading)
{
    return reading->hole_colour || reading->uses_mask;
}

struct gi_reading gi_page_reading(const struct gi_page *page, struct gi_reading_choices choices)
{
    bool uses_colour = page->colour_is_mask ? choices.masked : !choices.overrides_nodata;
    struct gi_reading reading = {
        .type = page->type,
        .scales = choices.scaled || page->scaling == GI_SCALE_ALWAYS ? page->scales : NULL,
        .hole_colour = uses_colour ? page->hole_colour : NULL,
        .uses_mask = choices.masked && page->mask,
    };
    if (choices.overrides_nodata || page->has_nodata)
        reading.nodata =
            gi_nodata_for(choices.overrides_nodata ? choices.nodata : page->nodata, page->type);
    if (!marks_holes(&reading))
        return reading;
    bool fits = gi_sample_bytes(page->type) <= 2 || page->type == GI_FLOAT32;
    reading.type = fits ? GI_FLOAT32 : GI_FLOAT64;
    if (reading.nodata.matches && reading.type != page->type)
        reading.nodata = gi_nodata_for(gi_nodata_value(reading.nodata, page->type), reading.type);
    return reading;
}

static size_t mask_row_bytes(const struct gi_reading *reading, const struct gi_page *page)
{
    return reading->uses_mask ? gi_row_bytes(page->mask->shape, page->mask->type) : 0;
}

/* A row of the page, and one of its mask. */
static size_t stored_row_bytes(const struct gi_reading *reading, const struct gi_page *page)
{
    return gi_row_bytes(page->shape, page->type) + mask_row_bytes(reading, page);
}

static int chunk_rows(const struct gi_reading *reading, const struct gi_page *page)
{
    return (int)GI_MAX(1, CHUNK_BYTES / stored_row_bytes(reading, page));
}

size_t gi_reading_memory(const struct gi_reading *reading, const struct gi_page *page)
{
    size_t chunk = (size_t)chunk_rows(reading, page) * stored_row_bytes(reading, page);
    return gi_reader_memory(page) + (marks_holes(reading) ? chunk : 0) +
           (reading->uses_mask ? page->mask->reader_bytes : 0);
}

static bool has_colour(const struct gi_page *page, const void *row, size_t at, const double *colour)
{
    for (size_t channel = 0; channel < (size_t)page->shape.channels; channel++)
        if (gi_sample_double(row, at + channel, page->type) != colour[channel])
            return false;
    return true;
}

/* If `mask` is used, it starts at the same column as `stored`, and has one channel or all. */
static void mark_row(const struct gi_reading *reading, const struct gi_page *page, int width,
                     const void *stored, const uint8_t *mask, void *samples)
{
    size_t channels = (size_t)page->shape.channels;
    bool mask_is_shared = reading->uses_mask && page->mask->shape.channels == 1;
    for (size_t x = 0, at = 0; x < (size_t)width; x++) {
        bool is_hole = reading->hole_colour && has_colour(page, stored, at, reading->hole_colour);
        for (size_t end = at + channels; at < end; at++) {
            bool is_masked = reading->uses_mask && mask[mask_is_shared ? x : at] == 0;
            double value =
                is_hole || is_masked ? gi_nan() : gi_sample_double(stored, at, page->type);
            if (reading->type == GI_FLOAT32)
                ((float *)samples)[at] = (float)value;
            else
                ((double *)samples)[at] = value;
        }
    }
}

bool gi_read_with_holes(struct gi_reader *reader, int page, const struct gi_reading *reading,
                        struct gi_rows rows, struct gi_span columns, void *samples,
                        struct gi_error *err)
{
    if (!marks_holes(reading))
        return gi_reader_read_part(reader, page, rows, columns, samples, err);
    const struct gi_page *source = gi_reader_page(reader, page);
    size_t step = (size_t)GI_MIN(chunk_rows(reading, source), rows.count);
    size_t pitch = gi_page_row_bytes(source, columns.count);
    size_t mask_pitch = mask_row_bytes(reading, source);
    uint8_t *stored = gi_alloc(step, pitch + mask_pitch), *mask = stored + step * pitch;
    size_t mask_start = reading->uses_mask ? gi_page_row_bytes(source->mask, columns.first) : 0;
    uint8_t *to = samples;
    bool ok = true;
    for (int done = 0; done < rows.count && ok; done += (int)step) {
        struct gi_rows part = { rows.first + done, GI_MIN((int)step, rows.count - done) };
        ok = gi_reader_read_part(reader, page, part, columns, stored, err) &&
             (!reading->uses_mask || gi_reader_read_mask(reader, page, part, mask, err));
        for (size_t row = 0; ok && row < (size_t)part.count; row++) {
            mark_row(reading, source, columns.count, stored + row * pitch,
                     mask + row * mask_pitch + mask_start, to);
            to += gi_reading_row_bytes(reading, source, columns.count);
        }
    }
    free(stored);
    return ok;
}
