/* Writes the rows of a PNG in order, and defines the format. */
#include <math.h>
#include <png.h>
#include <zlib.h>

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"
#include "core/formats/inheritance.h"

#include "core/meta/georeference.h"

enum { CHUNK_BYTES = 128 << 10 };
enum { DROPPED_GEOREFERENCE, DROPPED_SIZE };

struct writer {
    int fd;
    const char *name;
    struct gi_error *err; /* of the call under way */
    png_structp png;
    png_infop info;
    size_t row_bytes;
    int rows_left;
    uint64_t at;
};

static void on_error(png_structp png, const char *message)
{
    struct writer *writer = png_get_error_ptr(png);
    gi_error_set(writer->err, GI_BAD_FILE, "%s: cannot write: %s", writer->name, message);
    png_longjmp(png, 1);
}

static void on_write(png_structp png, png_bytep data, size_t bytes)
{
    struct writer *writer = png_get_io_ptr(png);
    if (!gi_write_at(writer->fd, data, bytes, writer->at)) {
        gi_error_from_errno(writer->err, writer->name, "write");
        png_longjmp(png, 1);
    }
    writer->at += bytes;
}

static void on_flush(png_structp png)
{
    (void)png;
}

/* 0 if no whole number comes close. */
static uint32_t whole_count(double count)
{
    return count <= PNG_UINT_31_MAX && fabs(rint(count) - count) <= 1e-3 * count
               ? (uint32_t)rint(count)
               : 0;
}

static struct gi_resolution resolution_of(const struct gi_quantity size[2])
{
    bool has_unit = *size->unit;
    struct gi_ratio ratios[2];
    for (int i = 0; i < 2; i++)
        ratios[i] = (struct gi_ratio){ whole_count(1 / (has_unit ? gi_quantity_metres(&size[i])
                                                                 : size[i].value)),
                                       has_unit ? 100 : 1 };
    return gi_resolution_of(ratios[0], ratios[1], has_unit ? GI_PER_CENTIMETRE : GI_PER_ANY_UNIT);
}

static char *describe(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    (void)layout;
    struct gi_quantity size[2];
    gi_inherit_pixel_size(inheritance->sources, size);
    struct gi_page_tags tags = { .resolution = resolution_of(size) };
    bool says_only_square = !*size->unit && size[0].value == size[1].value;
    gi_drop(inheritance, DROPPED_GEOREFERENCE,
            gi_is_georeferenced(inheritance->sources->place.page->tags));
    gi_drop(inheritance, DROPPED_SIZE,
            tags.resolution.unit == GI_NO_RESOLUTION && !says_only_square);
    gi_drop_calibration(inheritance, inheritance->sources);
    inheritance->tags[0] = gi_tag_pool_add(inheritance->tag_pool, &tags);
    return NULL;
}

static bool write_header(struct writer *writer, const struct gi_layout *layout)
{
    struct gi_shape shape = layout->shapes[0];
    static const int colour_types[] = { PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                        PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA };
    /* With any warning taken for an error, libpng never prints. */
    writer->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer, on_error, on_error);
    writer->info = png_create_info_struct(writer->png);
    if (!writer->info)
        return gi_fail(writer->err, GI_BAD_DEVICE, "%s: out of memory", writer->name);
    png_structp png = writer->png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, writer, on_write, on_flush);
    png_set_user_limits(png, GI_MAX_WIDTH, GI_MAX_HEIGHT);
    /* One cheap filter and run lengths get most of what a search for matches would. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_level(png, 1);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, CHUNK_BYTES);
    png_set_IHDR(png, writer->info, (png_uint_32)shape.width, (png_uint_32)shape.height,
                 8 * gi_sample_traits[layout->type].bytes, colour_types[shape.channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    const struct gi_page_tags *tags = gi_layout_tags(layout, 0);
    if (tags)
        png_set_pHYs(png, writer->info, tags->resolution.x.numerator, tags->resolution.y.numerator,
                     tags->resolution.unit == GI_PER_CENTIMETRE ? PNG_RESOLUTION_METER
                                                                : PNG_RESOLUTION_UNKNOWN);
    if (layout->has_nodata && gi_nodata_for(layout->nodata, layout->type).matches &&
        shape.channels % 2 == 1) {
        png_uint_16 value = (png_uint_16)layout->nodata;
        png_set_tRNS(png, writer->info, NULL, 0, &(png_color_16){ 0, value, value, value, value });
    }
    png_write_info(png, writer->info);
    if (GI_LITTLE_ENDIAN)
        png_set_swap(png); /* has no effect before png_write_info */
    return true;
}

static void close_writer(void *state)
{
    struct writer *writer = state;
    png_destroy_write_struct(&writer->png, &writer->info);
    free(writer);
}

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at;
    struct gi_shape shape = layout->shapes[0];
    struct writer *writer = GI_NEW(struct writer, 1);
    *writer = (struct writer){
        .fd = fd,
        .name = name,
        .err = err,
        .row_bytes = gi_row_bytes(shape, layout->type),
        .rows_left = shape.height,
    };
    if (write_header(writer, layout))
        return writer;
    close_writer(writer);
    return NULL;
}

static bool append(void *state, void *rows, size_t bytes, struct gi_error *err)
{
    struct writer *writer = state;
    writer->err = err;
    if (setjmp(png_jmpbuf(writer->png)))
        return false;
    for (size_t at = 0; at < bytes; at += writer->row_bytes, writer->rows_left--)
        png_write_row(writer->png, (uint8_t *)rows + at);
    if (writer->rows_left == 0)
        png_write_end(writer->png, NULL);
    return true;
}

extern const struct gi_decoder gi_png_decoder;

const struct gi_format gi_format_png = {
    .name = "PNG",
    .endings = { ".png" },
    .decoder = &gi_png_decoder,
    .encoder =
        &(const struct gi_encoder){
            .describe = describe, .open = open_writer, .append = append, .close = close_writer },
    .types = 1 << GI_UINT8 | 1 << GI_UINT16,
    .types_note = "a PNG holds only uint8 or uint16",
    .compressions = 1 << GI_UNCOMPRESSED | 1 << GI_DEFLATE,
    .compressions_note = "a PNG is always compressed with deflate",
    .max_channels = 4,
    .always_compressed = true,
    .implies_alpha = true,
    .dropped_texts = { "the georeferencing, as a PNG cannot hold it",
                       "the pixel size, as a PNG holds only whole pixels for each metre" },
};
