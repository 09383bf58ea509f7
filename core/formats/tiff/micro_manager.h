/* Micro-Manager's two kinds of file: image stacks, whose header points to an index of the frames,
 * and NDTiff, whose index is a file beside them. */
#ifndef GI_CORE_FORMATS_TIFF_MICRO_MANAGER_H
#define GI_CORE_FORMATS_TIFF_MICRO_MANAGER_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"
#include "core/meta/plane_map.h"

/* Fails if a stack's index lists more frames than the file has pages, as its chain is broken. */
bool gi_micro_manager_check(struct gi_tiff *tiff, const struct gi_image_file *file,
                            struct gi_error *err);

/* Adds nothing for other programs' files. */
void gi_micro_manager_map(struct gi_tiff *tiff, struct gi_image_file *file,
                          struct gi_plane_map *map);

#endif
