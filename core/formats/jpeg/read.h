/* Decodes a JPEG from the top down, with libjpeg's default settings. */
#ifndef GI_CORE_FORMATS_JPEG_READ_H
#define GI_CORE_FORMATS_JPEG_READ_H

#include "core/formats/format.h"

/* The functions of a gi_decoder. */
bool gi_jpeg_probe(int fd, struct gi_image_file *file, struct gi_error *err);
void *gi_jpeg_open(int fd, const struct gi_image_file *file);
bool gi_jpeg_read(void *state, const struct gi_page *page, struct gi_rows rows,
                  struct gi_span columns, uint8_t *samples, struct gi_error *err);
void gi_jpeg_close(void *state);

#endif
