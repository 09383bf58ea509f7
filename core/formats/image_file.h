/* Finds what an image file holds, without decoding a pixel. */
#ifndef GI_CORE_FORMATS_IMAGE_FILE_H
#define GI_CORE_FORMATS_IMAGE_FILE_H

#include "core/formats/registry.h"

/* Tells the format by content. A damaged or unsupported file fails with its path and the cause.
 * `file` needs gi_image_file_free either way. Any thread may call it. */
bool gi_image_file_probe(const char *path, struct gi_image_file *file, struct gi_error *err);
void gi_image_file_free(struct gi_image_file *file);

#endif
