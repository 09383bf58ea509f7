/* Writes a TIFF's strips and directories in order. Each directory follows its page's strips. */
#include "core/formats/tiff/write.h"

#include <math.h>
#include <stdio.h>

#include "core/base/memory.h"
#include "core/formats/tiff/compress.h"
#include "core/formats/tiff/describe.h"
#include "core/formats/tiff/metadata.h"

struct writer {
    struct gi_tiff tiff;
    const struct gi_layout *layout;
    int page, strip; /* the next to come */
};

/* Aligned samples let other programs map a page as an array. On AMD processors, the system also
 * copies them into the file much more slowly unless they keep their place in a cache line. */
enum { PIXEL_ALIGN = 64, DIRECTORY_BYTES = 512 };
/* The system clears a page of memory that a write fills only in part. A large plain frame can
 * spare the padding that lets its bands fill whole ones. */
enum { LARGE_FRAME_BYTES = 1 << 20, LARGE_FRAME_ALIGN = 4096 };

static uint64_t page_bytes(const struct gi_layout *layout, int page)
{
    return gi_row_bytes(layout->shapes[page], layout->type) * (uint64_t)layout->shapes[page].height;
}

static uint64_t pixel_align(const struct gi_layout *layout, int page)
{
    bool is_large =
        layout->compression == GI_UNCOMPRESSED && page_bytes(layout, page) >= LARGE_FRAME_BYTES;
    return is_large ? LARGE_FRAME_ALIGN : PIXEL_ALIGN;
}

static size_t strip_bytes(const struct gi_layout *layout, int page, int strip)
{
    struct gi_shape shape = layout->shapes[page];
    int rows = gi_strip_rows(layout, page);
    return gi_row_bytes(shape, layout->type) * (size_t)GI_MIN(rows, shape.height - strip * rows);
}

/* Classic TIFF fails only on reaching 4 GiB, so the worst case decides. */
static bool may_need_bigtiff(const struct gi_layout *layout)
{
    uint64_t bytes = layout->description ? strlen(layout->description) : 0;
    for (int page = 0; page < layout->page_count && bytes <= UINT32_MAX; page++) {
        bytes += DIRECTORY_BYTES + 3 * sizeof(uint16_t) * (uint64_t)layout->shapes[page].channels;
        bytes += pixel_align(layout, page) + gi_tiff_page_tags_bytes(gi_layout_tags(layout, page));
        for (int strip = gi_strip_count(layout, page); strip-- > 0;)
            bytes += gi_tiff_strip_bound(layout->compression, strip_bytes(layout, page, strip)) +
                     2 * sizeof(uint32_t);
    }
    return bytes > UINT32_MAX;
}

static bool tag_type(TIFF *tif, enum gi_sample_type type)
{
    const struct gi_sample_traits *traits = &gi_sample_traits[type];
    int integer_format = traits->min < 0 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
    return TIFFSetField(tif, TIFFTAG_BITSPERSAMPLE, 8 * traits->bytes) &&
           TIFFSetField(tif, TIFFTAG_SAMPLEFORMAT,
                        traits->is_float ? SAMPLEFORMAT_IEEEFP : integer_format);
}

static bool tag_compression(TIFF *tif, const struct gi_layout *layout)
{
    static const uint16_t codecs[] = {
        [GI_UNCOMPRESSED] = COMPRESSION_NONE,
        [GI_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
        [GI_ZSTD] = COMPRESSION_ZSTD,
        [GI_LZW] = COMPRESSION_LZW,
    };
    return TIFFSetField(tif, TIFFTAG_COMPRESSION, codecs[layout->compression]) &&
           (layout->compression == GI_UNCOMPRESSED ||
            TIFFSetField(tif, TIFFTAG_PREDICTOR, gi_tiff_predictor(layout)));
}

static bool tag_nodata(TIFF *tif, double nodata)
{
    static const TIFFFieldInfo field = {
        GI_TIFFTAG_NODATA, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1, 0,
        "GDALNoDataValue",
    };
    char text[32] = "nan";
    if (!isnan(nodata))
        snprintf(text, sizeof text, "%.17g", nodata);
    /* libtiff forgets added fields at every page. */
    return TIFFMergeFieldInfo(tif, &field, 1) == 0 && TIFFSetField(tif, GI_TIFFTAG_NODATA, text);
}

bool gi_tiff_tag_samples(TIFF *tif, const struct gi_layout *layout, int page)
{
    return tag_type(tif, layout->type) && gi_tiff_tag_display(tif, layout, page) &&
           tag_compression(tif, layout) && (!layout->has_nodata || tag_nodata(tif, layout->nodata));
}

static bool begin_page(struct writer *writer)
{
    TIFF *tif = writer->tiff.tif;
    const struct gi_layout *layout = writer->layout;
    struct gi_shape shape = layout->shapes[writer->page];
    int rows = GI_MIN(gi_strip_rows(layout, writer->page), shape.height);
    writer->tiff.size = GI_ROUND_UP(writer->tiff.size, pixel_align(layout, writer->page));
    return TIFFSetField(tif, TIFFTAG_IMAGEWIDTH, shape.width) &&
           TIFFSetField(tif, TIFFTAG_IMAGELENGTH, shape.height) &&
           TIFFSetField(tif, TIFFTAG_ROWSPERSTRIP, rows) &&
           gi_tiff_tag_samples(tif, layout, writer->page) &&
           (writer->page > 0 || !layout->description ||
            TIFFSetField(tif, TIFFTAG_IMAGEDESCRIPTION, layout->description));
}

static bool put_strip(struct writer *writer, void *data, size_t bytes)
{
    return TIFFWriteRawStrip(writer->tiff.tif, (uint32_t)writer->strip++, data, (tmsize_t)bytes) >=
           0;
}

static bool page_is_full(const struct writer *writer)
{
    return writer->strip == gi_strip_count(writer->layout, writer->page);
}

static bool end_page(struct writer *writer)
{
    writer->strip = 0;
    return gi_tiff_write_directory(&writer->tiff, gi_layout_tags(writer->layout, writer->page++));
}

static bool append(void *state, void *data, size_t bytes, struct gi_error *err)
{
    struct writer *writer = state;
    bool ok = (writer->strip > 0 || begin_page(writer)) && put_strip(writer, data, bytes) &&
              (!page_is_full(writer) || end_page(writer));
    return gi_tiff_check(&writer->tiff, ok, err);
}

/* libtiff puts strips at what it takes for the file's end. */
static bool place_strips(struct writer *writer, uint64_t at)
{
    uint64_t size = writer->tiff.size;
    bool ok = true;
    writer->tiff.size = at;
    writer->tiff.skips_writes = true;
    while (ok && !page_is_full(writer))
        ok = put_strip(writer, NULL, strip_bytes(writer->layout, writer->page, writer->strip));
    writer->tiff.skips_writes = false;
    writer->tiff.size = GI_MAX(writer->tiff.size, size);
    return ok;
}

/* Writes all of an uncompressed file but its pixels. */
static bool lay_out(struct writer *writer, uint64_t *pixels_at, struct gi_error *err)
{
    const struct gi_layout *layout = writer->layout;
    /* ImageJ assumes that the pages follow each other without a gap. */
    bool gapless = layout->description && strncmp(layout->description, "ImageJ=", 7) == 0;
    if (gapless) {
        writer->tiff.size = GI_ROUND_UP(writer->tiff.size, pixel_align(layout, 0));
        for (int page = 0; page < layout->page_count; page++) {
            pixels_at[page] = writer->tiff.size;
            writer->tiff.size += page_bytes(layout, page);
        }
    }
    bool ok = true;
    while (ok && writer->page < layout->page_count) {
        ok = begin_page(writer);
        if (!gapless)
            pixels_at[writer->page] = writer->tiff.size;
        ok = ok && place_strips(writer, pixels_at[writer->page]) && end_page(writer);
    }
    return gi_tiff_check(&writer->tiff, ok, err);
}

static void close_writer(void *state)
{
    gi_tiff_close(&((struct writer *)state)->tiff);
    free(state);
}

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    struct writer *writer = GI_NEW(struct writer, 1);
    writer->layout = layout;
    if (gi_tiff_create(&writer->tiff, fd, name, may_need_bigtiff(layout), err) &&
        (!pixels_at || lay_out(writer, pixels_at, err)))
        return writer;
    close_writer(writer);
    return NULL;
}

const struct gi_encoder gi_tiff_encoder = { .describe = gi_tiff_describe_output,
                                            .open = open_writer,
                                            .compress = gi_tiff_compress,
                                            .append = append,
                                            .close = close_writer,
                                            .untag_nodata = gi_tiff_untag_nodata };
