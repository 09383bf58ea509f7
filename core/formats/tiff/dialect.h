/* The dialects of TIFF in which the full-size directories are not simply the frames. */
#ifndef GI_CORE_FORMATS_TIFF_DIALECT_H
#define GI_CORE_FORMATS_TIFF_DIALECT_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"

enum gi_tiff_kind {
    GI_TIFF_PLAIN,
    GI_TIFF_LSM,
    GI_TIFF_SLIDE,   /* its overviews, label and map are not marked as previews */
    GI_TIFF_VENTANA, /* likewise, and those may come first */
    GI_TIFF_LEICA,   /* likewise, with several images */
    GI_TIFF_GEL,     /* one image, and perhaps a second directory with only its scale */
    GI_TIFF_SCANIMAGE,
};

struct gi_tiff_dialect {
    enum gi_tiff_kind kind;
    uint64_t *frames; /* an LSM's addresses, or the numbers of Leica's full-size directories */
    int frame_count;
    uint64_t gel_directory, imagej_frames;
};

/* For a handle at the first directory. Refuses what cannot be read right. The caller frees
 * `frames` either way. */
bool gi_tiff_find_dialect(struct gi_tiff *tiff, struct gi_tiff_dialect *dialect,
                          struct gi_error *err);

/* Whether the current directory, which is not marked as a preview or mask, is the next frame. */
bool gi_tiff_dialect_takes(struct gi_tiff *tiff, const struct gi_tiff_dialect *dialect,
                           const struct gi_image_file *file, int directory);

/* After the current directory has become the last page: adds frames that have no directory. */
bool gi_tiff_add_unlisted_frames(struct gi_tiff *tiff, struct gi_image_file *file,
                                 struct gi_error *err);

/* After the last directory. */
bool gi_tiff_finish_dialect(struct gi_tiff *tiff, const struct gi_tiff_dialect *dialect,
                            struct gi_image_file *file, struct gi_error *err);

#endif
