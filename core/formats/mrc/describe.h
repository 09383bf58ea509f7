/* Makes the header of an MRC output, but for its statistics. */
#ifndef GI_CORE_FORMATS_MRC_DESCRIBE_H
#define GI_CORE_FORMATS_MRC_DESCRIBE_H

#include "core/formats/inheritance.h"
#include "core/formats/mrc/header.h"

enum {
    GI_MRC_DROPPED_GEOREFERENCE,
    GI_MRC_DROPPED_PLACE,
    GI_MRC_DROPPED_EXTENDED_HEADER,
    GI_MRC_DROPPED_AXES
};

/* The `describe` of a gi_encoder. The layout's details become a struct gi_mrc_header. */
char *gi_mrc_describe(const struct gi_layout *layout, struct gi_inheritance *inheritance);

#endif
