/* Decodes PNG files with libpng's row interface, which leaves values as they are stored. */
#ifndef GI_CORE_FORMATS_PNG_READ_H
#define GI_CORE_FORMATS_PNG_READ_H

#include "core/formats/image_file.h"

/* Finds the page of a file whose path and identity are set. */
bool gi_png_probe(int fd, struct gi_image_file *file, struct gi_error *err);

struct gi_png_reader;

/* `fd` stays the caller's. */
struct gi_png_reader *gi_png_reader_new(int fd, const struct gi_image_file *file);

/* After a failure the reader is only fit to be freed. */
bool gi_png_reader_read(struct gi_png_reader *reader, struct gi_rows rows, uint8_t *samples,
                        struct gi_error *err);

/* Takes NULL too. */
void gi_png_reader_free(struct gi_png_reader *reader);

#endif
