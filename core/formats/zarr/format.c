#include "core/formats/zarr/zarr.h"

#define AT(field) offsetof(struct gi_zarr_options, field)

static const struct gi_param keys[] = {
    { .name = "chunks",
      .type = GI_PARAM_PATH,
      .offset = AT(chunks),
      .default_value = "1024x1024",
      .help = "for Zarr: a chunk's size along the last axes, such as 64x256x256 for z, y and x" },
    { .name = "levels",
      .type = GI_PARAM_INT,
      .offset = AT(levels),
      .min = 1,
      .max = GI_ZARR_MAX_LEVELS,
      .default_value = "1",
      .help = "for Zarr: levels of a pyramid, each half as wide and high as the last" },
    { .name = "zarr_version",
      .type = GI_PARAM_INT,
      .offset = AT(version),
      .min = 2,
      .max = 3,
      .default_value = "3",
      .help = "3 writes OME-Zarr 0.5, and 2 writes 0.4" },
    { 0 },
};

static struct gi_problem check_options(const void *options)
{
    uint64_t sizes[GI_ZARR_OUTPUT_AXES];
    if (!gi_zarr_parse_chunks(((const struct gi_zarr_options *)options)->chunks, sizes))
        return (struct gi_problem){ "chunks", "give one to five sizes, such as 512 or 64x256x256" };
    return (struct gi_problem){ 0 };
}

const struct gi_format gi_format_zarr = {
    .name = "Zarr",
    .endings = { ".zarr" },
    .folder_rank = 1,
    .folder_markers = (const char *const[]){ "zarr.json", ".zarray", ".zgroup", NULL },
#ifdef GI_LEFT_OUT
    .missing_package = "libjson-c-dev, libblosc-dev, liblz4-dev and liblzf-dev",
#else
    .decoder = &gi_zarr_decoder,
    .encoder = &gi_zarr_encoder,
#endif
    .reads_datasets = true,
    .uses_block_cache = true,
    .save_keys = keys,
    .check_options = check_options,
    .types = ~0U,
    .compressions = 1 << GI_UNCOMPRESSED | 1 << GI_DEFLATE | 1 << GI_ZSTD,
    .compressions_note = "Zarr is compressed with deflate or zstd",
    .max_channels = GI_MAX_CHANNELS,
    .holds_series = true,
    .holds_nodata = true,
    .needs_one_shape = true,
    .dropped_texts = { "the georeferencing, as OME-Zarr cannot hold it" },
};
