/* Which pictures a failed comparison gets: heat maps as files, and panels for the HTML page. */
#ifndef GI_CORE_COMPARE_PICTURES_H
#define GI_CORE_COMPARE_PICTURES_H

#include "core/compare/comparison.h"

bool gi_picture_failure(struct gi_comparing *comparing, const struct gi_image_file files[2],
                        const atomic_bool *bad_pages, struct gi_comparison *comparison,
                        struct gi_error *err);

#endif
