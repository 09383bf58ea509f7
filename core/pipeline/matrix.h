/* Rows of numbers, as in 1 2 1 / 2 4 2 / 1 2 1. */
#ifndef GI_CORE_PIPELINE_MATRIX_H
#define GI_CORE_PIPELINE_MATRIX_H

#include "core/base/error.h"
#include "kernels/op.h"

/* Whether the text is more likely meant as numbers than as a name. */
bool gi_looks_like_matrix(const char *text);

/* `matrix` starts zeroed, and the caller frees its values either way. */
bool gi_matrix_parse(const char *text, struct gi_matrix *matrix, struct gi_error *err);

#endif
