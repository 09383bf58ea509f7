/* FITS: images and cubes, plain, gzipped or in compressed tiles. */
#include "core/formats/format.h"

#ifndef GI_LEFT_OUT
#include "core/formats/fits/header.h"
#include "core/formats/fits/probe.h"
#include "core/formats/fits/read.h"
#include "core/formats/fits/write.h"
#endif

static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    return memcmp(head, "SIMPLE  =", 9) == 0;
}

const struct gi_format gi_format_fits = {
    .name = "FITS",
    .endings = { ".fits", ".fit", ".fts" },
    .read_endings = { ".fits.gz", ".fit.gz", ".fts.gz", ".fits.fz", ".fz" },
    .folder_rank = 1,
    .reads_datasets = true,
#ifdef GI_LEFT_OUT
    .missing_package = "libcfitsio-dev",
    .decoder = &(const struct gi_decoder){ .sniff = sniff },
#else
    .decoder = &(const struct gi_decoder){ .sniff = sniff,
                                           .probe = gi_fits_probe,
                                           .open = gi_fits_open,
                                           .read = gi_fits_read,
                                           .close = gi_fits_close,
                                           .release = gi_raw_release,
                                           .read_field = gi_fits_read_field },
    .encoder = &gi_fits_encoder,
    .dropped_texts = { [GI_FITS_DROPPED_GEOREFERENCE] =
                           "the georeferencing, as FITS cannot hold it",
                       [GI_FITS_DROPPED_PLACE] = "header cards that describe the source's pixels "
                                                 "or planes, which cannot follow these steps",
                       [GI_FITS_DROPPED_WCS] =
                           "the world coordinate system, as its frames differ in it",
                       [GI_FITS_DROPPED_NODATA] =
                           "the nodata value, as FITS marks missing floats only by NaN" },
#endif
    .types = (1 << GI_SAMPLE_TYPES) - 1 - (1 << GI_FLOAT16),
    .types_note = "FITS cannot hold float16",
    .compressions = 1 << GI_UNCOMPRESSED,
    .compressions_note = "FITS is written without compression",
    .max_channels = GI_MAX_CHANNELS,
    .holds_series = true,
    .holds_nodata = true,
    .holds_cards = true,
    .needs_one_shape = true,
};
