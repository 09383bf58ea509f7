#include "core/formats/tiff/grid.h"

/* Decoding a whole strip is about twice as fast as streaming it, so it is worth this much. */
enum { WHOLE_STRIP_BYTES = 16 << 20 };

enum { SMALL = 128 << 10, WINDOWED = 9 << 20 };
/* A row takes at least a bit, and a tile may be twice as wide as the widest frame. */
enum { FAX_RATIO = 2 * GI_MAX_WIDTH };

static const struct gi_codec codecs[] = {
    { COMPRESSION_NONE, "none", 1, true, 0 },
    { COMPRESSION_ADOBE_DEFLATE, "deflate", 1032, true, SMALL }, /* 258 bytes from 2 bits */
    { COMPRESSION_DEFLATE, "deflate", 1032, true, SMALL },
    { COMPRESSION_LZW, "lzw", 4096, true, SMALL },       /* a code gives at most a table's length */
    { COMPRESSION_ZSTD, "zstd", 32768, true, WINDOWED }, /* 128 KiB from a block of 4 bytes */
    { COMPRESSION_LZMA, "lzma", 8192, true, WINDOWED },
    { COMPRESSION_PACKBITS, "packbits", 64, true, 0 },
    { COMPRESSION_JPEG, "jpeg", 4096, true, 8 * SMALL }, /* a bit for 8x8 samples, subsampled */
    { COMPRESSION_OJPEG, "old-jpeg", 0, false, 8 * SMALL },
    { COMPRESSION_CCITTRLE, "ccitt-rle", FAX_RATIO, true, SMALL },
    { COMPRESSION_CCITTRLEW, "ccitt-rle", FAX_RATIO, true, SMALL },
    { COMPRESSION_CCITTFAX3, "ccitt-g3", FAX_RATIO, true, SMALL },
    { COMPRESSION_CCITTFAX4, "ccitt-g4", FAX_RATIO, true, SMALL },
    { COMPRESSION_LERC, "lerc", 0, false, SMALL },
    { COMPRESSION_WEBP, "webp", 0, false, SMALL },
    { COMPRESSION_JBIG, "jbig", 0, false, SMALL },
    { COMPRESSION_PIXARLOG, "pixarlog", 0, false, SMALL },
    { COMPRESSION_SGILOG, "sgilog", 0, false, SMALL },
    { COMPRESSION_SGILOG24, "sgilog24", 0, false, SMALL },
    { COMPRESSION_THUNDERSCAN, "thunderscan", 0, false, 0 },
    { COMPRESSION_NEXT, "next", 0, false, 0 },
};

static uint16_t short_field(TIFF *tif, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tif, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tif, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tif, tag, &value);
    return value;
}

static bool refuse(const struct gi_tiff *tiff, const char *what, struct gi_error *err)
{
    return gi_fail(err, GI_BAD_FILE, "%s: %s not supported", tiff->path, what);
}

static bool describe_samples(struct gi_tiff *tiff, struct gi_page *page, struct gi_error *err)
{
    static const enum gi_sample_type unsigned_types[] = { GI_UINT8, GI_UINT16, GI_UINT32,
                                                          GI_UINT64 };
    static const enum gi_sample_type signed_types[] = { GI_INT8, GI_INT16, GI_INT32, GI_INT64 };
    static const enum gi_sample_type float_types[] = { GI_FLOAT16, GI_FLOAT32, GI_FLOAT64 };
    int bits = short_field(tiff->tif, TIFFTAG_BITSPERSAMPLE);
    int format = short_field(tiff->tif, TIFFTAG_SAMPLEFORMAT);
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return refuse(tiff, "complex samples are", err);
    bool is_float = format == SAMPLEFORMAT_IEEEFP;
    if (is_float ? bits != 16 && bits != 24 && bits != 32 && bits != 64 : bits < 1 || bits > 64)
        return gi_fail(err, GI_BAD_FILE, "%s: %s samples of %d bits are not supported", tiff->path,
                       is_float ? "float" : "integer", bits);
    int rank = (bits > 8) + (bits > 16) + (bits > 32);
    page->bits = (uint8_t)bits;
    if (is_float)
        page->type = float_types[rank - 1];
    else
        page->type = format == SAMPLEFORMAT_INT ? signed_types[rank] : unsigned_types[rank];
    return true;
}

static bool describe_codec(struct gi_tiff *tiff, struct gi_page *page, struct gi_tiff_grid *grid,
                           struct gi_error *err)
{
    uint16_t tag = short_field(tiff->tif, TIFFTAG_COMPRESSION);
    const TIFFCodec *known = TIFFFindCODEC(tag);
    grid->codec = codecs;
    while (grid->codec < codecs + GI_COUNT(codecs) && grid->codec->tag != tag)
        grid->codec++;
    if (grid->codec == codecs + GI_COUNT(codecs) || !TIFFIsCODECConfigured(tag))
        return gi_fail(err, GI_BAD_FILE, "%s: TIFF compression %u (%s) is not supported",
                       tiff->path, tag, known ? known->name : "unknown");
    page->codec = grid->codec->name;
    page->compressed = tag != COMPRESSION_NONE;
    /* Logarithmic samples are asked for as floats, which changes the tags that describe them. */
    return (tag != COMPRESSION_SGILOG && tag != COMPRESSION_SGILOG24) ||
           gi_tiff_check(tiff, TIFFSetField(tiff->tif, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT),
                         err);
}

static bool prepare_colour(struct gi_tiff *tiff, const struct gi_page *page,
                           struct gi_tiff_grid *grid, struct gi_error *err)
{
    if (short_field(tiff->tif, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR)
        return true;
    if (grid->codec->tag == COMPRESSION_JPEG &&
        short_field(tiff->tif, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG)
        return gi_tiff_check(
            tiff, TIFFSetField(tiff->tif, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB), err);
    uint16_t x = 0, y = 0;
    TIFFGetFieldDefaulted(tiff->tif, TIFFTAG_YCBCRSUBSAMPLING, &x, &y);
    bool is_jpeg = grid->codec->tag == COMPRESSION_JPEG || grid->codec->tag == COMPRESSION_OJPEG;
    grid->to_rgb = page->shape.channels > 1 && (is_jpeg || x != 1 || y != 1);
    return !grid->to_rgb || (page->bits == 8 && page->shape.channels == 3) ||
           refuse(tiff, "subsampled or planar YCbCr other than three channels of 8 bits is", err);
}

static enum gi_block_access choose_access(const struct gi_tiff_grid *grid,
                                          const struct gi_page *page)
{
    if (grid->to_rgb)
        return GI_BLOCKS_WHOLE;
    if (!page->compressed)
        return GI_BLOCKS_PLAIN;
    bool big =
        gi_row_bytes(page->shape, page->type) * (size_t)grid->block_height > WHOLE_STRIP_BYTES;
    return big && !grid->tiled && grid->codec->streams ? GI_BLOCKS_STREAMED : GI_BLOCKS_WHOLE;
}

/* With these codecs libtiff drops the predictor's tag, while tifffile heeds it. So only a file that
 * tifffile wrote is unambiguous. */
static bool find_dropped_predictor(struct gi_tiff *tiff, struct gi_tiff_grid *grid,
                                   struct gi_error *err)
{
    const char *software = NULL;
    uint64_t at = grid->codec->tag == COMPRESSION_PACKBITS || grid->codec->tag == COMPRESSION_LERC
                      ? gi_tiff_find_entry(tiff, TIFFCurrentDirOffset(tiff->tif), TIFFTAG_PREDICTOR)
                      : 0;
    grid->predictor = at ? (uint16_t)gi_tiff_number_at(tiff, at, 2) : PREDICTOR_NONE;
    return grid->predictor == PREDICTOR_NONE ||
           (TIFFGetField(tiff->tif, TIFFTAG_SOFTWARE, &software) && strstr(software, "tifffile")) ||
           refuse(tiff, "a predictor with PackBits or LERC is", err);
}

static bool describe_predictor(struct gi_tiff *tiff, const struct gi_page *page,
                               struct gi_tiff_grid *grid, struct gi_error *err)
{
    grid->own_decoder = grid->codec->tag == COMPRESSION_ADOBE_DEFLATE ||
                        grid->codec->tag == COMPRESSION_DEFLATE ||
                        grid->codec->tag == COMPRESSION_ZSTD;
    if (grid->own_decoder)
        grid->predictor = short_field(tiff->tif, TIFFTAG_PREDICTOR);
    else if (!find_dropped_predictor(tiff, grid, err))
        return false;
    struct gi_sample_traits traits = gi_sample_traits[page->type];
    if (grid->predictor == PREDICTOR_NONE ||
        (grid->predictor == PREDICTOR_HORIZONTAL && page->bits == 8 * traits.bytes) ||
        (grid->predictor == PREDICTOR_FLOATINGPOINT && traits.is_float))
        return true;
    return gi_fail(err, GI_BAD_FILE, "%s: predictor %u is not supported for these samples",
                   tiff->path, grid->predictor);
}

static bool describe_grid(struct gi_tiff *tiff, const struct gi_page *page,
                          struct gi_tiff_grid *grid, struct gi_error *err)
{
    TIFF *tif = tiff->tif;
    struct gi_shape shape = page->shape;
    bool tiled = TIFFIsTiled(tif);
    uint32_t width = tiled ? long_field(tif, TIFFTAG_TILEWIDTH) : (uint32_t)shape.width;
    uint32_t height = tiled ? long_field(tif, TIFFTAG_TILELENGTH)
                            : GI_MIN(long_field(tif, TIFFTAG_ROWSPERSTRIP), (uint32_t)shape.height);
    if (width < 1 || width > 2 * GI_MAX_WIDTH || height < 1 || height > 2 * GI_MAX_HEIGHT)
        return gi_fail(err, GI_BAD_FILE, "%s: damaged TIFF: blocks of %ux%u", tiff->path, width,
                       height);
    bool separate =
        !grid->to_rgb && short_field(tif, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    *grid = (struct gi_tiff_grid){
        .codec = grid->codec,
        .to_rgb = grid->to_rgb,
        .tiled = tiled,
        .bits_reversed = short_field(tif, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB,
        .padded_height = tiled ? height : long_field(tif, TIFFTAG_ROWSPERSTRIP),
        .block_width = (int)width,
        .block_height = (int)height,
        .across = GI_DIV_UP(shape.width, (int)width),
        .down = GI_DIV_UP(shape.height, (int)height),
        .planes = separate ? shape.channels : 1,
        .block_channels = separate ? 1 : shape.channels,
    };
    grid->row_bytes = GI_DIV_UP((size_t)width * (size_t)grid->block_channels * page->bits, 8);
    grid->access = choose_access(grid, page);
    return true;
}

static bool check_grid(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, struct gi_error *err)
{
    TIFF *tif = tiff->tif;
    /* Those codecs that hold a whole block count its bytes in 32 bits. */
    if (!grid->codec->streams && grid->row_bytes * (uint64_t)grid->block_height > UINT32_MAX)
        return gi_fail_too_few_bytes(err, tiff->path);
    uint64_t blocks = (uint64_t)grid->across * (uint64_t)grid->down * (uint64_t)grid->planes;
    uint64_t listed = grid->tiled ? TIFFNumberOfTiles(tif) : TIFFNumberOfStrips(tif);
    uint64_t row_bytes = grid->tiled ? TIFFTileRowSize64(tif) : TIFFScanlineSize64(tif);
    return (grid->to_rgb ? blocks <= listed : blocks == listed && row_bytes == grid->row_bytes) ||
           refuse(tiff, "this layout of strips or tiles is", err);
}

bool gi_tiff_describe(struct gi_tiff *tiff, struct gi_page *page, struct gi_tiff_grid *grid,
                      struct gi_error *err)
{
    TIFF *tif = tiff->tif;
    grid->to_rgb = false;
    if (long_field(tif, TIFFTAG_IMAGEDEPTH) > 1)
        return refuse(tiff, "volumes in one page (ImageDepth) are", err);
    return gi_accept_shape(tiff->path, long_field(tif, TIFFTAG_IMAGEWIDTH),
                           long_field(tif, TIFFTAG_IMAGELENGTH),
                           short_field(tif, TIFFTAG_SAMPLESPERPIXEL), &page->shape, err) &&
           describe_codec(tiff, page, grid, err) && describe_samples(tiff, page, err) &&
           prepare_colour(tiff, page, grid, err) && describe_grid(tiff, page, grid, err) &&
           check_grid(tiff, grid, err) && describe_predictor(tiff, page, grid, err);
}

uint64_t gi_tiff_block_bytes(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, int rows)
{
    if (!grid->to_rgb)
        return (uint64_t)rows * grid->row_bytes;
    return (grid->tiled ? TIFFVTileSize64 : TIFFVStripSize64)(tiff->tif, (uint32_t)rows);
}
