/* Compares two image files, sample by sample. Tables are passed to tables.h. */
#ifndef GI_CORE_COMPARE_IMAGES_H
#define GI_CORE_COMPARE_IMAGES_H

#include "core/compare/comparison.h"

/* Reads the result from `result_path` and sets the finding. Names and tolerance must be set. */
void gi_compare_images(struct gi_comparing *comparing, int threads, const char *result_path,
                       struct gi_comparison *comparison);

#endif
