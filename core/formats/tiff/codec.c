#include "core/formats/tiff/codec.h"

#include <tiff.h>

enum { SMALL = 128 << 10, WINDOWED = 9 << 20 };
/* A row takes at least a bit, and a tile may be twice as wide as the widest frame. */
enum { FAX_RATIO = 2 * GI_MAX_WIDTH };

static const struct gi_codec codecs[] = {
    { COMPRESSION_NONE, "none", 1, true, 0 },
    { COMPRESSION_ADOBE_DEFLATE, "deflate", 1032, true, SMALL }, /* 258 bytes from 2 bits */
    { COMPRESSION_DEFLATE, "deflate", 1032, true, SMALL },
    { COMPRESSION_LZW, "lzw", 4096, true, SMALL },       /* a code gives at most a table's length */
    { COMPRESSION_ZSTD, "zstd", 32768, true, WINDOWED }, /* 128 KiB from a block of 4 bytes */
    { COMPRESSION_LZMA, "lzma", 8192, true, WINDOWED },
    { COMPRESSION_PACKBITS, "packbits", 64, true, 0 },
    { COMPRESSION_JPEG, "jpeg", 4096, true, 8 * SMALL }, /* a bit for 8x8 samples, subsampled */
    { COMPRESSION_OJPEG, "old-jpeg", 0, false, 8 * SMALL },
    { COMPRESSION_CCITTRLE, "ccitt-rle", FAX_RATIO, true, SMALL },
    { COMPRESSION_CCITTRLEW, "ccitt-rle", FAX_RATIO, true, SMALL },
    { COMPRESSION_CCITTFAX3, "ccitt-g3", FAX_RATIO, true, SMALL },
    { COMPRESSION_CCITTFAX4, "ccitt-g4", FAX_RATIO, true, SMALL },
    { COMPRESSION_LERC, "lerc", 0, false, SMALL },
    { COMPRESSION_WEBP, "webp", 0, false, SMALL },
    { COMPRESSION_JBIG, "jbig", 0, false, SMALL },
    { COMPRESSION_PIXARLOG, "pixarlog", 0, false, SMALL },
    { COMPRESSION_SGILOG, "sgilog", 0, false, SMALL },
    { COMPRESSION_SGILOG24, "sgilog24", 0, false, SMALL },
    { COMPRESSION_THUNDERSCAN, "thunderscan", 0, false, 0 },
    { COMPRESSION_NEXT, "next", 0, false, 0 },
};

const struct gi_codec *gi_codec_find(uint16_t tag)
{
    for (size_t i = 0; i < GI_COUNT(codecs); i++)
        if (codecs[i].tag == tag)
            return &codecs[i];
    return NULL;
}
