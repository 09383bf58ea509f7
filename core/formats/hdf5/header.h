/* What an HDF5 file says about its image: axes, scales, nodata and fields. */
#ifndef GI_CORE_FORMATS_HDF5_HEADER_H
#define GI_CORE_FORMATS_HDF5_HEADER_H

#include "core/formats/hdf5/driver.h"
#include "core/formats/hdf5/session.h"

/* Gives the file's pages the axes and scales that attributes state. Call it within a session. */
void gi_hdf5_apply_axes(struct gi_image_file *file, hid_t dataset, const struct gi_hdf5_part *part);
/* Likewise their nodata value, scale and offset. */
void gi_hdf5_apply_meaning(struct gi_image_file *file, hid_t dataset);

#endif
