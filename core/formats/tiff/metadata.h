/* A page's tags in a TIFF directory. */
#ifndef GI_CORE_FORMATS_TIFF_METADATA_H
#define GI_CORE_FORMATS_TIFF_METADATA_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"

/* Reads them from the current directory. The caller frees them. */
struct gi_page_tags gi_tiff_get_page_tags(struct gi_tiff *tiff);

/* Before any strip: sets the channels, which of them are colours or alpha, and the orientation. */
bool gi_tiff_tag_display(TIFF *tif, const struct gi_layout *layout, int page);

/* Sets the tags and calls TIFFWriteDirectory. `tags` may be NULL. */
bool gi_tiff_write_directory(struct gi_tiff *tiff, const struct gi_page_tags *tags);

/* See struct gi_encoder. */
bool gi_tiff_untag_nodata(int fd, const char *name, struct gi_error *err);

/* The most that they add to a file. */
uint64_t gi_tiff_page_tags_bytes(const struct gi_page_tags *tags);

/* False for overviews and masks. */
bool gi_tiff_is_frame(struct gi_tiff *tiff);

/* A copy of a text tag, or NULL. */
char *gi_tiff_text(struct gi_tiff *tiff, uint32_t tag);

#endif
