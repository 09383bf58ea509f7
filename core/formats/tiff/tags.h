/* What the tags of the current directory say beyond the pixels' layout. */
#ifndef GI_CORE_FORMATS_TIFF_TAGS_H
#define GI_CORE_FORMATS_TIFF_TAGS_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"

/* False for overviews and masks. */
bool gi_tiff_is_frame(struct gi_tiff *tiff);

/* A copy of a text tag, or NULL. */
char *gi_tiff_text(struct gi_tiff *tiff, uint32_t tag);

/* Adds to a page that gi_tiff_describe has filled. */
bool gi_tiff_read_tags(struct gi_tiff *tiff, struct gi_page *page, struct gi_error *err);

/* The frames that the description promises, where ImageJ or tifffile may have put them all behind
 * this one directory. Otherwise 1. */
uint64_t gi_tiff_promised_frames(struct gi_tiff *tiff, const struct gi_page *page);

#endif
