/* Places a TIFF's pages on channel, z and t axes, by whichever description the file has. */
#ifndef GI_CORE_FORMATS_TIFF_AXES_H
#define GI_CORE_FORMATS_TIFF_AXES_H

#include "core/formats/tiff/dialect.h"

/* Each directory's page, or -1 for a preview or mask. */
struct gi_tiff_directories {
    int *pages;
    int count;
};

/* Once the file has all its pages. */
void gi_tiff_find_axes(struct gi_tiff *tiff, enum gi_tiff_kind kind,
                       const struct gi_tiff_directories *directories, const char *description,
                       struct gi_image_file *file);

#endif
