/* Makes the header of a FITS output: how it is stored, and those of its sources' cards that are
 * still true. */
#ifndef GI_CORE_FORMATS_FITS_HEADER_H
#define GI_CORE_FORMATS_FITS_HEADER_H

#include "core/formats/inheritance.h"

enum {
    GI_FITS_DROPPED_GEOREFERENCE,
    GI_FITS_DROPPED_PLACE,
    GI_FITS_DROPPED_WCS,
    GI_FITS_DROPPED_NODATA
};

/* The `describe` of a gi_encoder. It gives the cards without END. */
char *gi_fits_header(const struct gi_layout *layout, struct gi_inheritance *inheritance);

#endif
