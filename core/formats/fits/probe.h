/* Finds the image HDUs of a FITS file, and makes pages of the chosen one. */
#ifndef GI_CORE_FORMATS_FITS_PROBE_H
#define GI_CORE_FORMATS_FITS_PROBE_H

#include "core/formats/fits/fits.h"

bool gi_fits_probe(int fd, struct gi_image_file *file, struct gi_error *err);
bool gi_fits_read_field(const struct gi_image_file *file, const char *name, char **texts,
                        struct gi_error *err);

#endif
