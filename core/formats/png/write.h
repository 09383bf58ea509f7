/* The rows of a PNG file, in order. */
#ifndef GI_CORE_FORMATS_PNG_WRITE_H
#define GI_CORE_FORMATS_PNG_WRITE_H

#include "core/formats/writer.h"

struct gi_png_writer;

/* What a PNG can say of pixels of this size: none if that would be 0.1% off. */
struct gi_resolution gi_png_resolution(const struct gi_quantity size[2]);

/* Refuses a layout that PNG cannot hold. Its tags have just a resolution, from the function
 * above. */
struct gi_png_writer *gi_png_writer_open(int fd, const char *name, const struct gi_layout *layout,
                                         struct gi_error *err);

/* Takes the next whole rows. The last row completes the file. */
bool gi_png_writer_append(struct gi_png_writer *writer, const uint8_t *rows, size_t bytes,
                          struct gi_error *err);

/* Takes NULL too. */
void gi_png_writer_free(struct gi_png_writer *writer);

#endif
