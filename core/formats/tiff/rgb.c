#include "core/formats/tiff/rgb.h"

bool gi_tiff_read_rgb(struct gi_tiff *tiff, const struct gi_tiff_grid *grid, int x,
                      struct gi_rows rows, struct gi_buffer *spare, uint8_t *stored,
                      struct gi_error *err)
{
    size_t count = (size_t)grid->block_width * (size_t)rows.count;
    if (!gi_buffer_reserve(spare, count * sizeof(uint32_t), err))
        return gi_error_wrap(err, "%s:", tiff->path);
    TIFFRGBAImage image;
    char cause[1024];
    if (!TIFFRGBAImageBegin(&image, tiff->tif, 1, cause))
        return gi_fail(err, GI_BAD_FILE, "%s: this kind of YCbCr is not supported: %s", tiff->path,
                       cause);
    image.req_orientation = image.orientation = ORIENTATION_TOPLEFT; /* rows stay as stored */
    image.col_offset = x;
    image.row_offset = rows.first;
    uint32_t *pixels = spare->data;
    bool ok = TIFFRGBAImageGet(&image, pixels, (uint32_t)grid->block_width, (uint32_t)rows.count);
    TIFFRGBAImageEnd(&image);
    for (size_t i = 0; ok && i < count; i++) {
        stored[3 * i] = (uint8_t)TIFFGetR(pixels[i]);
        stored[3 * i + 1] = (uint8_t)TIFFGetG(pixels[i]);
        stored[3 * i + 2] = (uint8_t)TIFFGetB(pixels[i]);
    }
    return gi_tiff_check(tiff, ok, err);
}
