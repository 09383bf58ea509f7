/* Compresses the strips of a TIFF output. */
#ifndef GI_CORE_FORMATS_TIFF_COMPRESS_H
#define GI_CORE_FORMATS_TIFF_COMPRESS_H

#include "core/formats/format.h"

/* The most that a strip of `bytes` can take up in the file. */
uint64_t gi_tiff_strip_bound(enum gi_compression compression, uint64_t bytes);

/* The value of the Predictor tag that gi_tiff_compress applies. */
uint16_t gi_tiff_predictor(const struct gi_layout *layout);

bool gi_tiff_compress(const struct gi_layout *layout, int page, struct gi_strip *strip,
                      struct gi_error *err);

#endif
