/* The header of an MRC2014 file. */
#ifndef GI_CORE_FORMATS_MRC_HEADER_H
#define GI_CORE_FORMATS_MRC_HEADER_H

#include "core/formats/format.h"

struct gi_mrc_header {
    int32_t size[3]; /* columns, rows, sections */
    int32_t mode;
    int32_t start[3];    /* of the columns, rows and sections, on the cell's grid */
    int32_t sampling[3]; /* grid points along the cell's x, y and z */
    float cell[3];       /* in angstroms */
    float angles[3];
    int32_t axes[3]; /* which of x, y and z, from 1, the columns, rows and sections run along */
    float min, max, mean;
    int32_t space_group; /* 0 for a stack of images, and 401 to 630 for a stack of volumes */
    int32_t extended_bytes;
    int32_t unused_a[3];
    int32_t version;
    int32_t unused_b[10];
    int32_t imod_stamp, imod_flags;
    int32_t unused_c[9];
    float origin[3]; /* in angstroms */
    char map[4];
    uint8_t machine_stamp[4];
    float rms;
    int32_t label_count;
    char labels[10][80];
};
_Static_assert(sizeof(struct gi_mrc_header) == 1024, "the header has no padding");

/* -1 if MRC lacks the type. */
static inline int gi_mrc_mode(enum gi_sample_type type)
{
    return type == GI_INT8      ? 0
           : type == GI_INT16   ? 1
           : type == GI_FLOAT32 ? 2
           : type == GI_UINT16  ? 6
           : type == GI_FLOAT16 ? 12
                                : -1;
}

/* The step from one column (0), row (1) or section (2) to the next, in angstroms; 0 if unknown. */
static inline double gi_mrc_step(const struct gi_mrc_header *header, int along)
{
    int axis = header->axes[along] - 1;
    return header->sampling[axis] > 0 && header->cell[axis] > 0
               ? (double)header->cell[axis] / header->sampling[axis]
               : 0;
}

#endif
