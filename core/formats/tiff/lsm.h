/* Zeiss's LSM files, whose tables of strips are not as TIFF defines them. Their offsets wrap around
 * at 4 GiB, and their byte counts are those of the data before compression. */
#ifndef GI_CORE_FORMATS_TIFF_LSM_H
#define GI_CORE_FORMATS_TIFF_LSM_H

#include "core/formats/format.h"
#include "core/formats/tiff/handle.h"
#include "core/meta/plane_map.h"

/* The address of an LSM's page has this bit, how often the offsets have wrapped before its first
 * strip from bit 32 on, and its directory's offset below. */
#define GI_LSM_ADDRESS (UINT64_C(1) << 63)

/* For a handle at the first directory. Gives the addresses of the pages, which the caller frees. */
uint64_t *gi_lsm_addresses(struct gi_tiff *tiff, int *count);

/* Places the pages along z and t. Each stage position is an image, and channels lie within pages.
 */
void gi_lsm_map(struct gi_tiff *tiff, const struct gi_image_file *file, struct gi_plane_map *map);

/* Corrects libtiff's tables for the current directory. Does nothing for other files' addresses. */
void gi_lsm_mend_strips(struct gi_tiff *tiff, uint64_t address);

#endif
