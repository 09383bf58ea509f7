/* OME-XML, the description of an OME-TIFF. */
#ifndef GI_CORE_META_OME_H
#define GI_CORE_META_OME_H

#include "core/meta/hyperstack.h"
#include "kernels/samples/type.h"

struct gi_ome_image {
    struct gi_hyperstack hyperstack;
    struct gi_size size;
};

/* What one directory of the file holds. */
struct gi_ome_plane {
    int image; /* -1 if the description does not say */
    struct gi_axes place;
};

struct gi_ome {
    struct gi_ome_image *images; /* of the whole set, if it has several files */
    int image_count;
    struct gi_ome_plane *planes; /* by directory */
};

/* A quick test, which may give a false positive. */
bool gi_is_ome(const char *text);

/* False if the text is damaged or contradicts itself. `file_name` has no folder. `ome` needs
 * gi_ome_free either way. */
bool gi_ome_parse(const char *text, const char *file_name, int directory_count, struct gi_ome *ome);
void gi_ome_free(struct gi_ome *ome);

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
