/* Writes a grey or RGB frame as a baseline JPEG. */
#ifndef GI_CORE_FORMATS_JPEG_WRITE_H
#define GI_CORE_FORMATS_JPEG_WRITE_H

#include "core/formats/format.h"

enum { GI_JPEG_DROPPED_GEOREFERENCE, GI_JPEG_DROPPED_SIZE };

extern const struct gi_encoder gi_jpeg_encoder;

#endif
