/* Compares two image files, sample by sample. It hands tables on to tables.h. */
#ifndef GI_CORE_COMPARE_IMAGES_H
#define GI_CORE_COMPARE_IMAGES_H

#include "core/compare/comparison.h"

/* Settles a comparison that has its names and tolerance. The result is read from `result_path`. */
void gi_compare_images(struct gi_comparing *comparing, int threads, const char *result_path,
                       struct gi_comparison *comparison);

#endif
