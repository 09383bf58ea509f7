/* Draws a failed comparison: heat maps for --diff, and panels for --html. */
#ifndef GI_CORE_COMPARE_PICTURES_H
#define GI_CORE_COMPARE_PICTURES_H

#include "core/compare/comparison.h"

bool gi_picture_failure(struct gi_comparing *comparing, const struct gi_image_file files[2],
                        const atomic_bool *bad_pages, struct gi_comparison *comparison,
                        struct gi_error *err);

#endif
