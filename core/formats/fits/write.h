/* Writes one image or cube. A frame's channels become planes. */
#ifndef GI_CORE_FORMATS_FITS_WRITE_H
#define GI_CORE_FORMATS_FITS_WRITE_H

#include "core/formats/fits/fits.h"

extern const struct gi_encoder gi_fits_encoder;

#endif
