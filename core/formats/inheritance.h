/* The metadata that an output's pages inherit from their sources, in no format's terms. The planner
 * gathers it, and the format's `describe` serialises what is still true. */
#ifndef GI_CORE_FORMATS_INHERITANCE_H
#define GI_CORE_FORMATS_INHERITANCE_H

#include "core/formats/format.h"

/* Metadata that an output loses, as bit numbers. Those below 4 are the format's own. */
enum gi_dropped {
    GI_DROPPED_CAMERA_MODEL = 4,
    GI_DROPPED_UNITS,
    GI_DROPPED_DESCRIPTION,
    GI_DROPPED_SCALES,
    GI_DROPPED_AXES,
    GI_DROPPED_STEPS,
    GI_DROPPED_ORIGIN,
    GI_DROPPED_COLOURS,
    GI_DROPPED_ORIENTATION,
    GI_DROPPED_UNKNOWN_UNIT,
    GI_DROPPED_WCS,
    GI_DROPPED_OWN_PLACE,
    /* These two are kept, but ImageJ will not use them. */
    GI_IMAGEJ_IGNORES_SCALE,
    GI_IMAGEJ_CANNOT_READ,
    GI_DROPPED_KINDS,
};

/* Where a frame lies in the world. The maps lead from its pixel coordinates to those of `page`. */
struct gi_place {
    const struct gi_image_file *file;
    const struct gi_page *page; /* its own, or its reference's once it is registered */
    bool is_registered, is_debayered;
    struct gi_affine grid_map;    /* for georeferencing, under which `shift` moves the content */
    struct gi_affine content_map; /* for FITS cards, which follow the content */
};

struct gi_page_source {
    int number; /* of the page in the output */
    struct gi_shape shape;
    struct gi_axes axes;
    const struct gi_image_file *file;
    const struct gi_page *page; /* in that file */
    struct gi_affine map;       /* from the output's pixel coordinates to that page's */
    struct gi_place place;
    int picked_channel;    /* the only one of that page's that was loaded, or -1 */
    bool is_scaled;        /* `load` applied the page's scale and offset */
    bool scale_is_settled; /* `load` has the key `scaled`, so their loss needs no warning */
};

struct gi_inheritance {
    const struct gi_page_source *sources; /* one for each page */
    bool keeps_units;                     /* the samples are still on their source's scale */
    bool keeps_order;                     /* they are, or have only been stretched */
    const struct gi_layout *layout;
    unsigned dropped;
    const struct gi_page_tags **tags; /* for `describe` to set, for each page, from the pool */
    struct gi_tag_pool *tag_pool;
    void *details; /* for `describe` to set: one allocation, which becomes the layout's */
};

static inline void gi_drop(struct gi_inheritance *inheritance, int kind, bool had_any)
{
    inheritance->dropped |= (unsigned)had_any << kind;
}

static inline void gi_drop_units(struct gi_inheritance *inheritance,
                                 const struct gi_page_source *source, bool had_any)
{
    gi_drop(inheritance, GI_DROPPED_UNITS, had_any && !source->scale_is_settled);
}

/* Sets the `colours` and `orientation` that are still true, and that the format holds. */
void gi_inherit_display(struct gi_inheritance *inheritance, const struct gi_page_source *source,
                        struct gi_page_tags *tags);

/* For a format that holds no scale, offset or unit of the samples: reports any that the source has.
 */
void gi_drop_calibration(struct gi_inheritance *inheritance, const struct gi_page_source *source);

/* The width and height of a pixel of the output's page. */
void gi_inherit_pixel_size(const struct gi_page_source *source, struct gi_quantity size[2]);

/* The source's resolution, georeferencing and GDAL items, made true of the output's page. */
struct gi_page_tags gi_inherit_tags(struct gi_inheritance *inheritance,
                                    const struct gi_page_source *source);

/* The axes and scales that the pages share. `*pages` gets each plane's page number, which the
 * caller frees, or NULL if they fill no hyperstack. `order` may be NULL for the source's own. */
struct gi_hyperstack gi_inherit_hyperstack(struct gi_inheritance *inheritance,
                                           const struct gi_page_source *sources, int count,
                                           const char *order, int **pages);

/* For that hyperstack and those pages: its `channel_names`, which the caller frees. A channel has a
 * name if all its pages agree on one. */
char *gi_inherit_channel_names(const struct gi_inheritance *inheritance,
                               const struct gi_hyperstack *hyperstack, const int *pages);

/* Makes the pages a plain series, without z spacing or interval. `lengths` are the lost axes'. */
void gi_drop_axes(struct gi_inheritance *inheritance, struct gi_hyperstack *hyperstack,
                  struct gi_axes lengths);

#endif
