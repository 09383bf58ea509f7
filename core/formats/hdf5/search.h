/* Finds the image among the datasets of an HDF5 file. Call it within a session. */
#ifndef GI_CORE_FORMATS_HDF5_SEARCH_H
#define GI_CORE_FORMATS_HDF5_SEARCH_H

#include "core/formats/hdf5/session.h"

/* The path of the dataset that `load` means, or NULL. The caller frees it. */
char *gi_hdf5_choose(struct gi_image_file *file, struct gi_error *err);

#endif
