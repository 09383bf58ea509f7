#ifndef GI_CORE_FORMATS_REGISTRY_H
#define GI_CORE_FORMATS_REGISTRY_H

#include "core/formats/format.h"

extern const struct gi_format *const gi_formats[]; /* ends with NULL */

/* By the path's ending, in any letter case. NULL if it is unknown. */
const struct gi_format *gi_format_of_path(const char *path);
bool gi_is_image_name(const char *path);

#endif
