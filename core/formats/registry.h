/* The formats, and how the one of a path or a file is found. */
#ifndef GI_CORE_FORMATS_REGISTRY_H
#define GI_CORE_FORMATS_REGISTRY_H

#include "core/formats/format.h"

enum { GI_MAX_FORMATS = 16 };

extern const struct gi_format *const gi_formats[]; /* ends with NULL */

/* A table with this path goes to standard output, as CSV. */
static inline bool gi_is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* By the path's ending, in any letter case. NULL if it is unknown. */
const struct gi_format *gi_format_of_path(const char *path);
/* The length of an ending that is only read, such as .fits.gz; 0 if the path has none. */
size_t gi_read_ending_length(const char *path);
/* The length of a file's name without its ending, which may be one such as .fits.gz. */
size_t gi_stem_length(const char *name);
/* The format of a folder that is one image, such as a Zarr store. NULL for any other path. */
const struct gi_format *gi_format_of_folder(const char *path);
/* A gi_image_rank. */
int gi_rank_image(const char *path, bool is_folder);

/* Fails, naming the package, if the build leaves the format out. */
bool gi_format_check_built(const struct gi_format *format, const char *path, struct gi_error *err);

/* Tells the format by content. A damaged or unsupported file fails with its path and the cause.
 * `dataset` may be NULL. `file` needs gi_image_file_free either way. Any thread may call it. */
bool gi_image_file_probe_dataset(const char *path, const char *dataset, struct gi_image_file *file,
                                 struct gi_error *err);
void gi_image_file_free(struct gi_image_file *file);

static inline bool gi_image_file_probe(const char *path, struct gi_image_file *file,
                                       struct gi_error *err)
{
    return gi_image_file_probe_dataset(path, NULL, file, err);
}

/* For a probe that cannot tell which dataset is meant, once it has put their names in `datasets`.
 * Fails with the choices. */
bool gi_choose_dataset(struct gi_image_file *file, struct gi_error *err);

#endif
