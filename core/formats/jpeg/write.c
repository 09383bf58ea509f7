#include "core/formats/jpeg/write.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/formats/inheritance.h"
#include "core/formats/jpeg/errors.h"
#include "core/meta/georeference.h"

enum { OUTPUT_BYTES = 64 << 10 };

struct writer {
    struct jpeg_compress_struct codec;
    struct jpeg_destination_mgr destination;
    struct gi_jpeg_errors errors;
    int fd;
    uint64_t at;
    uint8_t output[OUTPUT_BYTES];
};

static const char *refuse(const struct gi_layout *layout)
{
    if (GI_MAX(layout->shapes->width, layout->shapes->height) > JPEG_MAX_DIMENSION)
        return "a JPEG is at most 65500 wide and high";
    return layout->shapes->channels == 2 ? "a JPEG holds one channel or three" : NULL;
}

/* 0 if no whole number of 16 bits comes close. */
static uint32_t whole_density(const struct gi_quantity *size, double unit_metres)
{
    double density = unit_metres / gi_quantity_metres(size);
    return density <= UINT16_MAX && fabs(rint(density) - density) <= 1e-3 * density
               ? (uint32_t)rint(density)
               : 0;
}

static char *describe(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    (void)layout;
    struct gi_quantity size[2];
    struct gi_page_tags tags = { 0 };
    gi_inherit_pixel_size(inheritance->sources, size);
    for (unsigned unit = GI_PER_INCH; unit <= GI_PER_CENTIMETRE && !tags.resolution.unit; unit++) {
        double metres = unit == GI_PER_INCH ? 0.0254 : 0.01;
        tags.resolution =
            gi_resolution_of((struct gi_ratio){ whole_density(&size[0], metres), 1 },
                             (struct gi_ratio){ whole_density(&size[1], metres), 1 }, unit);
    }
    gi_drop(inheritance, GI_JPEG_DROPPED_GEOREFERENCE,
            gi_is_georeferenced(inheritance->sources->place.page->tags));
    gi_drop(inheritance, GI_JPEG_DROPPED_SIZE,
            !tags.resolution.unit && (*size->unit || size[0].value != size[1].value));
    gi_drop_calibration(inheritance, inheritance->sources);
    inheritance->tags[0] = gi_tag_pool_add(inheritance->tag_pool, &tags);
    return NULL;
}

static void rewind_output(j_compress_ptr codec)
{
    codec->dest->next_output_byte = ((struct writer *)codec)->output;
    codec->dest->free_in_buffer = OUTPUT_BYTES;
}

static void flush(struct writer *writer, size_t bytes)
{
    if (!gi_write_at(writer->fd, writer->output, bytes, writer->at)) {
        gi_error_from_errno(writer->errors.err, writer->errors.path, "write");
        gi_jpeg_abort(writer->codec.err);
    }
    writer->at += bytes;
    rewind_output(&writer->codec);
}

static boolean flush_full(j_compress_ptr codec)
{
    flush((struct writer *)codec, OUTPUT_BYTES);
    return TRUE;
}

static void flush_rest(j_compress_ptr codec)
{
    flush((struct writer *)codec, OUTPUT_BYTES - codec->dest->free_in_buffer);
}

static bool start(struct writer *writer, const struct gi_layout *layout)
{
    struct jpeg_compress_struct *codec = &writer->codec;
    if (setjmp(writer->errors.jump))
        return false;
    const struct gi_page_tags *tags = gi_layout_tags(layout, 0);
    jpeg_create_compress(codec);
    writer->destination = (struct jpeg_destination_mgr){ .init_destination = rewind_output,
                                                         .empty_output_buffer = flush_full,
                                                         .term_destination = flush_rest };
    codec->dest = &writer->destination;
    codec->image_width = (JDIMENSION)layout->shapes->width;
    codec->image_height = (JDIMENSION)layout->shapes->height;
    codec->input_components = layout->shapes->channels;
    codec->in_color_space = layout->shapes->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, *(const int *)layout->options, TRUE);
    if (tags) {
        codec->density_unit = (UINT8)(tags->resolution.unit - GI_PER_ANY_UNIT);
        codec->X_density = (UINT16)tags->resolution.x.numerator;
        codec->Y_density = (UINT16)tags->resolution.y.numerator;
    }
    jpeg_start_compress(codec, TRUE);
    return true;
}

static void close_writer(void *state)
{
    jpeg_destroy_compress(state);
    free(state);
}

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at;
    struct writer *writer = GI_NEW(struct writer, 1);
    writer->fd = fd;
    writer->codec.err = gi_jpeg_errors_start(&writer->errors, name);
    writer->errors.err = err;
    if (start(writer, layout))
        return writer;
    close_writer(writer);
    return NULL;
}

static bool append(void *state, void *rows, size_t bytes, struct gi_error *err)
{
    struct writer *writer = state;
    struct jpeg_compress_struct *codec = &writer->codec;
    writer->errors.err = err;
    if (setjmp(writer->errors.jump))
        return false;
    for (JSAMPROW row = rows; row < (JSAMPROW)rows + bytes;
         row += (size_t)codec->image_width * (size_t)codec->input_components)
        jpeg_write_scanlines(codec, &row, 1);
    if (codec->next_scanline == codec->image_height)
        jpeg_finish_compress(codec);
    return true;
}

const struct gi_encoder gi_jpeg_encoder = { .refuse = refuse,
                                            .describe = describe,
                                            .open = open_writer,
                                            .append = append,
                                            .close = close_writer };
