#include "core/formats/tiff/lsm.h"

#include "core/base/memory.h"

/* Offsets in the structure that the LSM tag points to. */
enum { INFO_BYTES = 4, INFO_TIMES = 24, INFO_POSITIONS = 264, INFO_TILES = 268 };
enum { SMALLEST_DIRECTORY_BYTES = 64 };

/* At least 1. */
static uint64_t dimension(struct gi_tiff *tiff, uint64_t field)
{
    uint64_t entry = gi_tiff_find_entry(tiff, TIFFCurrentDirOffset(tiff->tif), GI_TIFFTAG_LSM_INFO);
    uint64_t info = gi_tiff_number_at(tiff, entry, 4);
    bool has_field = field + 4 <= gi_tiff_number_at(tiff, info + INFO_BYTES, 4);
    uint64_t length = has_field ? gi_tiff_number_at(tiff, info + field, 4) : 1;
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
