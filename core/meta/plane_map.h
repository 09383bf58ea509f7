/* Where the pages of a file lie in its images, as some description says. */
#ifndef GI_CORE_META_PLANE_MAP_H
#define GI_CORE_META_PLANE_MAP_H

#include "core/meta/hyperstack.h"

struct gi_plane_place {
    int image; /* -1 if the description does not say */
    struct gi_axes axes;
};

/* Start it zeroed. It owns the images' channel names. */
struct gi_plane_map {
    struct gi_hyperstack *images;
    int image_count;
    struct gi_plane_place *planes; /* by page; there may be fewer than pages */
    int plane_count;
};

void gi_plane_map_free(struct gi_plane_map *map);

/* Copies the channel names, and returns the image's number. */
int gi_plane_map_add_image(struct gi_plane_map *map, const struct gi_hyperstack *image);
/* Adds the next page. Its place on an axis of length 1 is dropped. */
void gi_plane_map_add_plane(struct gi_plane_map *map, int image, struct gi_axes axes);

enum { GI_MAX_PAGE_AXES = 16 };

/* Pages in a regular order. */
struct gi_page_order {
    struct {
        char letter; /* 'C', 'Z' or 'T'. Any other axis, such as a stage position, parts images. */
        int length;
    } axes[GI_MAX_PAGE_AXES]; /* the fastest first */
    int rank;
};

/* Adds an axis that is slower than the others. False if there is no room, or it comes twice. */
bool gi_page_order_add(struct gi_page_order *order, char letter, int length);
/* The product of the lengths. */
double gi_page_order_count(const struct gi_page_order *order);

/* Adds `count` pages, from page `first` of the order on. `like` gives all but the images' axes. */
void gi_plane_map_add_pages(struct gi_plane_map *map, struct gi_hyperstack like,
                            const struct gi_page_order *order, int first, int count);

#endif
