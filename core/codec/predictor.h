/* TIFF's predictors, which store a row as differences between neighbouring pixels. */
#ifndef GI_CORE_CODEC_PREDICTOR_H
#define GI_CORE_CODEC_PREDICTOR_H

#include "kernels/common.h"

struct gi_predictor {
    bool by_bytes; /* the floating-point predictor: byte planes, highest first, in any file */
    size_t sample_bytes;
    size_t channels;
    size_t count; /* of samples in a row */
};

/* Rows are in native byte order, and `spare` has room for one. */
void gi_predictor_apply(struct gi_predictor predictor, const uint8_t *row, uint8_t *spare,
                        uint8_t *result);
void gi_predictor_undo(struct gi_predictor predictor, uint8_t *row, uint8_t *spare);

#endif
