/* JPEG with 8 bits, through libjpeg-turbo. */
#include "core/formats/format.h"

#ifndef GI_LEFT_OUT
#include "core/formats/jpeg/read.h"
#include "core/formats/jpeg/write.h"
#endif

static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    return memcmp(head, "\xff\xd8\xff", 3) == 0;
}

/* The options are just this int. */
static const struct gi_param save_keys[] = {
    { .name = "quality",
      .type = GI_PARAM_INT,
      .min = 1,
      .max = 100,
      .default_value = "90",
      .help = "for JPEG, which always changes the samples a little" },
    { 0 },
};

const struct gi_format gi_format_jpeg = {
    .name = "JPEG",
    .endings = { ".jpg", ".jpeg" },
    .folder_rank = 2,
    .save_keys = save_keys,
#ifdef GI_LEFT_OUT
    .missing_package = "libjpeg-dev",
    .decoder = &(const struct gi_decoder){ .sniff = sniff },
#else
    .decoder = &(const struct gi_decoder){ .sniff = sniff,
                                           .probe = gi_jpeg_probe,
                                           .open = gi_jpeg_open,
                                           .read = gi_jpeg_read,
                                           .close = gi_jpeg_close },
    .encoder = &gi_jpeg_encoder,
    .dropped_texts = { [GI_JPEG_DROPPED_GEOREFERENCE] =
                           "the georeferencing, as a JPEG cannot hold it",
                       [GI_JPEG_DROPPED_SIZE] = "the pixel size, as a JPEG holds only whole pixels "
                                                "for each inch or centimetre" },
#endif
    .types = 1 << GI_UINT8,
    .types_note = "a JPEG holds only uint8",
    .compressions = 1 << GI_UNCOMPRESSED,
    .compressions_note = "a JPEG has its own compression: set quality",
    .max_channels = 3,
    .always_compressed = true,
};
