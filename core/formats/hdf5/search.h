/* What an HDF5 file says about its datasets. Call these within a session. */
#ifndef GI_CORE_FORMATS_HDF5_SEARCH_H
#define GI_CORE_FORMATS_HDF5_SEARCH_H

#include "core/formats/hdf5/session.h"

/* The path of the dataset that `load` means, or NULL. The caller frees it. */
char *gi_hdf5_choose(struct gi_image_file *file, struct gi_error *err);

/* Gives the file's pages the axes and scales that the dataset's attributes state. */
void gi_hdf5_apply_axes(struct gi_image_file *file, hid_t dataset, const struct gi_array *array);

#endif
