/* What the parts of the FITS driver share. */
#ifndef GI_CORE_FORMATS_FITS_FITS_H
#define GI_CORE_FORMATS_FITS_FITS_H

#include "core/formats/fits/tile_table.h"
#include "core/meta/cards.h"

enum { GI_FITS_BLOCK_BYTES = 2880 };

struct gi_fits_file {
    struct gi_raw_file raw;
    int hdu;           /* the one that gives the pages, from 0 */
    bool is_tiled;     /* a compressed image, which cfitsio decodes */
    bool is_quantised; /* its floats are stored as integers */
    struct gi_tile_table tiles;
};

/* How a sample type is stored. FITS has unsigned bytes and signed words; a BZERO gives the others.
 */
struct gi_fits_type {
    int bitpix;
    const char *bzero; /* or NULL */
};

/* A `bitpix` of 0 means that FITS lacks the type. */
static inline struct gi_fits_type gi_fits_type(enum gi_sample_type type)
{
    static const struct gi_fits_type types[GI_SAMPLE_TYPES] = {
        [GI_FLOAT32] = { -32, NULL }, [GI_FLOAT64] = { -64, NULL },
        [GI_UINT8] = { 8, NULL },     [GI_INT8] = { 8, "-128" },
        [GI_INT16] = { 16, NULL },    [GI_UINT16] = { 16, "32768" },
        [GI_INT32] = { 32, NULL },    [GI_UINT32] = { 32, "2147483648" },
        [GI_INT64] = { 64, NULL },    [GI_UINT64] = { 64, "9223372036854775808" },
    };
    return types[type];
}

#endif
