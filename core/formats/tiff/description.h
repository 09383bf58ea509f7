/* Assigns a TIFF's pages to the hyperstacks that its ImageDescription defines. */
#ifndef GI_CORE_FORMATS_TIFF_DESCRIPTION_H
#define GI_CORE_FORMATS_TIFF_DESCRIPTION_H

#include "core/formats/format.h"

/* `pages` has each directory's page, or -1 for a preview or mask. */
void gi_apply_description(struct gi_image_file *file, const char *text, const int *pages,
                          int directory_count);

#endif
