/* OME-XML, the description of an OME-TIFF. */
#ifndef GI_CORE_META_OME_H
#define GI_CORE_META_OME_H

#include "core/meta/plane_map.h"
#include "kernels/samples/type.h"

struct gi_ome_image {
    struct gi_hyperstack hyperstack;
    struct gi_size size;
};

struct gi_ome {
    struct gi_ome_image *images; /* of the whole set, if it has several files */
    int image_count;
    uint64_t uuid;       /* a hash of the describing file's, or 0 */
    char *metadata_file; /* set if the text only points to that file's description */
    struct gi_ome_run *runs;
    size_t run_count;
    struct gi_ome_claim *claims; /* which file each run lies in */
    size_t claim_count;
    bool has_several_files;
};

/* One TIFF of a set. */
struct gi_ome_file {
    const char *name; /* without its folder */
    uint64_t uuid;
    int directory_count;
    bool holds_description;
};

/* A quick test, which may give a false positive. */
bool gi_is_ome(const char *text);

/* False if the text is damaged. `ome` needs gi_ome_free either way. */
bool gi_ome_parse(const char *text, struct gi_ome *ome);
void gi_ome_free(struct gi_ome *ome);

/* What each directory of the file holds, or NULL if the description contradicts itself. The caller
 * frees it. */
struct gi_plane_place *gi_ome_place(const struct gi_ome *ome, struct gi_ome_file file);

/* Whether OME has a name for the type. */
bool gi_ome_holds(enum gi_sample_type type);

/* Whether OME has a name for each of its units. A quantity without one is left out. */
bool gi_ome_has_units_of(const struct gi_hyperstack *hyperstack);

/* Adds image `number`, from 0, whose planes are in these pages, in the hyperstack's order. */
void gi_ome_add_image(struct gi_text *text, int number, const struct gi_hyperstack *hyperstack,
                      struct gi_shape shape, enum gi_sample_type type, const int *pages);
/* After the last image: returns the description, which the caller frees. */
char *gi_ome_finish(struct gi_text *text);

#endif
