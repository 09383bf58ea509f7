/* The rows of a PNG file, in order. */
#ifndef GI_CORE_IO_PNG_WRITE_H
#define GI_CORE_IO_PNG_WRITE_H

#include "core/io/writer.h"

struct gi_png_writer;

/* Refuses a layout that PNG cannot hold. */
struct gi_png_writer *gi_png_writer_open(int fd, const char *name, const struct gi_layout *layout,
                                         struct gi_error *err);

/* Takes the next whole rows. The last row completes the file. */
bool gi_png_writer_append(struct gi_png_writer *writer, const uint8_t *rows, size_t bytes,
                          struct gi_error *err);

/* Takes NULL too. */
void gi_png_writer_free(struct gi_png_writer *writer);

#endif
