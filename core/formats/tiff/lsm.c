#include "core/formats/tiff/lsm.h"

#include "core/base/memory.h"

/* Offsets in the structure that the LSM tag points to. */
enum {
    INFO_BYTES = 4,
    INFO_SLICES = 16,
    INFO_TIMES = 24,
    INFO_VOXEL_X = 40,
    INFO_VOXEL_Y = 48,
    INFO_VOXEL_Z = 56,
    INFO_SCAN_TYPE = 88,
    INFO_INTERVAL = 112,
    INFO_POSITIONS = 264,
    INFO_TILES = 268,
};
enum { SMALLEST_DIRECTORY_BYTES = 64 };

/* 0 if the file's version lacks it. */
static uint64_t info_number(struct gi_tiff *tiff, uint64_t field, int size)
{
    uint64_t entry = gi_tiff_find_entry(tiff, gi_tiff_number_at(tiff, 4, 4), GI_TIFFTAG_LSM_INFO);
    uint64_t info = gi_tiff_number_at(tiff, entry, 4);
    bool has_field = field + (uint64_t)size <= gi_tiff_number_at(tiff, info + INFO_BYTES, 4);
    return has_field ? gi_tiff_number_at(tiff, info + field, size) : 0;
}

/* At least 1. */
static uint64_t dimension(struct gi_tiff *tiff, uint64_t field)
{
    uint64_t length = info_number(tiff, field, 4);
    return length >= 1 && length <= INT32_MAX ? length : 1;
}

/* The directories run by position and then by time, but the pixels lie in the order of time. */
static void count_wraps(struct gi_tiff *tiff, uint64_t *addresses, uint64_t count)
{
    uint64_t positions = dimension(tiff, INFO_POSITIONS) * dimension(tiff, INFO_TILES);
    uint64_t times = dimension(tiff, INFO_TIMES);
    if (count % positions != 0 || count / positions % times != 0)
        positions = times = 1;
    uint64_t planes = count / positions / times, wraps = 0, last = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t position = i / planes % positions, time = i / planes / positions;
        uint64_t *address = &addresses[(position * times + time) * planes + i % planes];
        uint64_t at = gi_tiff_entry_number(tiff, (uint32_t)*address, TIFFTAG_STRIPOFFSETS);
        wraps += at < last;
        last = at;
        *address |= wraps << 32;
    }
}

uint64_t *gi_lsm_addresses(struct gi_tiff *tiff, int *count)
{
    uint64_t *addresses = NULL, most = GI_MIN(tiff->size / SMALLEST_DIRECTORY_BYTES, 1 << 21);
    *count = 0;
    for (uint64_t at = TIFFCurrentDirOffset(tiff->tif); at && most-- > 0;
         at = gi_tiff_next_directory(tiff, at))
        if (!(gi_tiff_entry_number(tiff, at, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE))
            *GI_APPEND(addresses, *count) = GI_LSM_ADDRESS | at;
    if (tiff->size > UINT32_MAX && *count > 0)
        count_wraps(tiff, addresses, (uint64_t)*count);
    return addresses;
}

static struct gi_quantity info_quantity(struct gi_tiff *tiff, uint64_t field, double factor,
                                        const char *unit)
{
    uint64_t bits = info_number(tiff, field, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return gi_quantity_of(value * factor, unit);
}

void gi_lsm_map(struct gi_tiff *tiff, const struct gi_image_file *file, struct gi_plane_map *map)
{
    enum {
        STACK = 0,
        PLANE_SERIES = 3,
        STACK_SERIES = 6
    }; /* in other scans, rows run along z or t */
    uint64_t scan = info_number(tiff, INFO_SCAN_TYPE, 2);
    bool has_planes = scan == STACK || scan == PLANE_SERIES || scan == STACK_SERIES;
    int slices = has_planes ? (int)dimension(tiff, INFO_SLICES) : 1;
    int times = (int)dimension(tiff, INFO_TIMES);
    struct gi_page_order order = { 0 };
    gi_page_order_add(&order, 'Z', slices);
    gi_page_order_add(&order, 'T', times);
    gi_page_order_add(&order, 'P', (int)dimension(tiff, INFO_POSITIONS));
    gi_page_order_add(&order, 'M', (int)dimension(tiff, INFO_TILES));
    struct gi_hyperstack image = { .dialect = GI_LSM };
    if (has_planes) {
        image.pixel_width = info_quantity(tiff, INFO_VOXEL_X, 1e6, "\u00b5m");
        image.pixel_height = info_quantity(tiff, INFO_VOXEL_Y, 1e6, "\u00b5m");
    }
    if (slices > 1)
        image.z_spacing = info_quantity(tiff, INFO_VOXEL_Z, 1e6, "\u00b5m");
    if (times > 1)
        image.interval = info_quantity(tiff, INFO_INTERVAL, 1, "s");
    if (gi_page_order_count(&order) == file->page_count)
        gi_plane_map_add_pages(map, image, &order, 0, file->page_count);
}

void gi_lsm_mend_strips(struct gi_tiff *tiff, uint64_t address)
{
    uint64_t *offsets = NULL, *counts = NULL;
    uint16_t compression = COMPRESSION_NONE;
    if (!(address & GI_LSM_ADDRESS) || TIFFIsTiled(tiff->tif) ||
        !TIFFGetField(tiff->tif, TIFFTAG_STRIPOFFSETS, &offsets) ||
        !TIFFGetField(tiff->tif, TIFFTAG_STRIPBYTECOUNTS, &counts) || !offsets || !counts)
        return;
    TIFFGetField(tiff->tif, TIFFTAG_COMPRESSION, &compression);
    uint64_t start = (address & ~GI_LSM_ADDRESS) >> 32 << 32;
    for (uint32_t i = 0; i < TIFFNumberOfStrips(tiff->tif) && offsets[i]; i++) {
        if (i > 0 && tiff->size > UINT32_MAX && start + offsets[i] < offsets[i - 1])
            start += UINT64_C(1) << 32;
        offsets[i] += start;
        /* LZW stops when it has enough, and never doubles the data. */
        if (compression == COMPRESSION_LZW && offsets[i] < tiff->size)
            counts[i] = GI_MIN(2 * TIFFStripSize64(tiff->tif) + 8, tiff->size - offsets[i]);
    }
}
