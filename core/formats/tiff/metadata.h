/* A page's tags in a TIFF directory. */
#ifndef GI_CORE_FORMATS_TIFF_METADATA_H
#define GI_CORE_FORMATS_TIFF_METADATA_H

#include "core/formats/tiff/handle.h"
#include "core/meta/page_tags.h"

/* Reads them from the current directory. The caller frees them. */
struct gi_page_tags gi_tiff_get_page_tags(struct gi_tiff *tiff);

/* Sets the tags and calls TIFFWriteDirectory. `tags` may be NULL. */
bool gi_tiff_write_directory(struct gi_tiff *tiff, const struct gi_page_tags *tags);

/* The most that they add to a file. */
uint64_t gi_tiff_page_tags_bytes(const struct gi_page_tags *tags);

#endif
