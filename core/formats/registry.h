/* The formats, and how the one of a path or a file is found. */
#ifndef GI_CORE_FORMATS_REGISTRY_H
#define GI_CORE_FORMATS_REGISTRY_H

#include "core/formats/format.h"

extern const struct gi_format *const gi_formats[]; /* ends with NULL */

/* By the path's ending, in any letter case. NULL if it is unknown. */
const struct gi_format *gi_format_of_path(const char *path);
bool gi_is_image_name(const char *path);

/* Tells the format by content. A damaged or unsupported file fails with its path and the cause.
 * `file` needs gi_image_file_free either way. Any thread may call it. */
bool gi_image_file_probe(const char *path, struct gi_image_file *file, struct gi_error *err);
void gi_image_file_free(struct gi_image_file *file);

#endif
