#include "core/formats/hdf5/driver.h"

/* A user block of 512 bytes, or a power of two more, may come first. */
static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    for (size_t at = 0; at < GI_SNIFF_BYTES; at = GI_MAX(2 * at, 512))
        if (memcmp(head + at, "\x89HDF\r\n\x1a\n", 8) == 0)
            return true;
    return false;
}

const struct gi_format gi_format_hdf5 = {
    .name = "HDF5",
    .endings = { ".h5", ".hdf5", ".hdf", ".nxs" },
    .folder_rank = 1,
#ifdef GI_LEFT_OUT
    .missing_package = "libhdf5-dev, libblosc-dev, liblz4-dev and liblzf-dev",
    .decoder = &(const struct gi_decoder){ .sniff = sniff },
#else
    .decoder = &(const struct gi_decoder){ .sniff = sniff,
                                           .probe = gi_hdf5_probe,
                                           .open = gi_hdf5_reader_open,
                                           .read = gi_hdf5_reader_read,
                                           .close = gi_hdf5_reader_close,
                                           .release = gi_hdf5_release,
                                           .read_field = gi_hdf5_read_field },
    .encoder = &gi_hdf5_encoder,
#endif
    .reads_datasets = true,
    .uses_block_cache = true,
    .writes_datasets = true,
    .types = ~0U,
    .compressions = 1 << GI_UNCOMPRESSED | 1 << GI_DEFLATE | 1 << GI_ZSTD,
    .compressions_note = "HDF5 is compressed with deflate or zstd",
    .max_channels = GI_MAX_CHANNELS,
    .holds_series = true,
    .holds_nodata = true,
    .needs_one_shape = true,
    .dropped_texts = { "the georeferencing, as HDF5 has no usual place for it",
                       "the interval, origin or a scale that is no known length, as HDF5 has no "
                       "usual place for it" },
};
