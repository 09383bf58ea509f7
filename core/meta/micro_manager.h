/* Micro-Manager's lists of frames, which give each its place on named axes. */
#ifndef GI_CORE_META_MICRO_MANAGER_H
#define GI_CORE_META_MICRO_MANAGER_H

#include "core/meta/plane_map.h"

struct gi_mm_frame {
    int page;       /* -1 if it lies in another file */
    uint64_t image; /* its stage position, or a hash of its place on all other axes */
    struct gi_axes axes;
};

/* The frames of one acquisition. Start it zeroed. */
struct gi_mm_list {
    struct gi_mm_frame *frames;
    int count;
    struct gi_text channel_names; /* a line for each, in the order in which they came */
};

/* Adds a frame of an NDTiff, given its axes such as {"channel": "DAPI", "time": 0}. */
bool gi_mm_add_axes(struct gi_mm_list *list, const char *json, int page);

/* Adds the frames of an NDTiff.index. `pixels_at` has the rising offsets of this file's pages. */
bool gi_mm_add_index(struct gi_mm_list *list, const uint8_t *index, size_t bytes,
                     const char *file_name, const uint64_t *pixels_at, int page_count);

/* `summary` is the JSON in the file's header. Adds nothing unless every page is listed. */
void gi_mm_place(const struct gi_mm_list *list, const char *summary, int page_count,
                 struct gi_plane_map *map);

void gi_mm_list_free(struct gi_mm_list *list);

#endif
