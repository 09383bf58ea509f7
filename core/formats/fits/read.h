/* Reads the rows of FITS pages. cfitsio decodes those that lie in compressed tiles. */
#ifndef GI_CORE_FORMATS_FITS_READ_H
#define GI_CORE_FORMATS_FITS_READ_H

#include "core/formats/fits/fits.h"

/* The functions of a gi_decoder. */
void *gi_fits_open(int fd, const struct gi_image_file *file);
bool gi_fits_read(void *state, const struct gi_page *page, struct gi_rows rows,
                  struct gi_span columns, uint8_t *samples, struct gi_error *err);
void gi_fits_close(void *state);

#endif
