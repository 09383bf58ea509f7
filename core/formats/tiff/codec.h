/* What matters about each TIFF compression scheme.  */
#ifndef GI_CORE_FORMATS_TIFF_CODEC_H
#define GI_CORE_FORMATS_TIFF_CODEC_H

#include "kernels/common.h"

struct gi_codec {
    uint16_t tag;
    const char *name;
    uint32_t best_ratio; /* no byte decodes to more than this many; 0 if there is no such bound */
    bool streams;        /* decodes row by row, without holding the whole strip */
    size_t state_bytes;  /* the decoder's own memory, at its usual settings */
};

/* NULL if it is unknown. */
const struct gi_codec *gi_codec_find(uint16_t tag);

#endif
