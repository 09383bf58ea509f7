/* Decodes the rows of an ordinary PNG (8 or 16 bits, no palette, not interlaced) with ISA-L, which
 * inflates a stream several times as fast as libpng's zlib. It reports no errors: at anything
 * unexpected it gives up, and libpng then decodes the file or names the damage. */
#ifndef GI_CORE_FORMATS_PNG_FAST_ROWS_H
#define GI_CORE_FORMATS_PNG_FAST_ROWS_H

#include "core/formats/format.h"

struct gi_png_rows;

/* The memory that a decoder holds for the page. */
size_t gi_png_rows_memory(const struct gi_page *page);

/* page->address is the offset of the first IDAT chunk. `fd` stays the caller's. NULL if there is
 * too little memory. Release it with free(). */
struct gi_png_rows *gi_png_rows_new(int fd, const struct gi_page *page);

/* After false, the decoder can only be freed. */
bool gi_png_rows_read(struct gi_png_rows *decoder, struct gi_rows rows, uint8_t *samples);

#endif
