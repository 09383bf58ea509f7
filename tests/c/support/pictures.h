/* Masks that are ordinary, or hard, for the operations on objects. */
#ifndef GI_TESTS_SUPPORT_PICTURES_H
#define GI_TESTS_SUPPORT_PICTURES_H

#include "tests/c/support/random.h"

enum picture {
    PICTURE_DISCS,
    PICTURE_NOISE,
    PICTURE_FEW_ZEROS,
    PICTURE_SPIRAL,
    PICTURE_CHEQUERBOARD,
    PICTURE_COMB,
    PICTURE_DIAGONAL, /* of zeros: each row has every vertical distance */
    PICTURE_FULL,
    PICTURE_EMPTY,
    PICTURES,
};

/* Zeros and ones, row after row. The caller frees it. */
float *make_picture(enum picture picture, struct gi_size size, struct random *random);

#endif
