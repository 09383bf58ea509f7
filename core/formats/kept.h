/* Small arrays that a file's pages point to. */
#ifndef GI_CORE_FORMATS_KEPT_H
#define GI_CORE_FORMATS_KEPT_H

#include "core/formats/format.h"

/* Returns a copy that lives as long as the file. Equal bytes in a row share one. */
const void *gi_image_file_keep(struct gi_image_file *file, const void *data, size_t bytes);
void gi_kept_free(struct gi_kept *kept);

/* Gives each of the page's channels this scale, unless it changes nothing. */
void gi_page_set_scale(struct gi_image_file *file, struct gi_page *page, struct gi_scale scale,
                       enum gi_scaling scaling);

#endif
