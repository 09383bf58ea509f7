/* Any bytes as OME-XML. Every plane that it places must lie inside its image. */
#include <stdlib.h>

#include "core/meta/ome.h"

enum { DIRECTORIES = 12 };

static bool is_inside(const struct gi_ome *ome, struct gi_ome_plane plane)
{
    if (plane.image >= ome->image_count)
        return false;
    struct gi_axes lengths = ome->images[plane.image].hyperstack.lengths;
    return plane.place.channel < lengths.channel && plane.place.z < lengths.z &&
           plane.place.t < lengths.t;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = gi_copy_part((const char *)data, size);
    struct gi_ome ome = { 0 };
    bool ok = gi_is_ome(text) && gi_ome_parse(text, "a.tif", DIRECTORIES, &ome);
    for (int i = 0; ok && i < DIRECTORIES; i++)
        if (ome.planes[i].image >= 0 && !is_inside(&ome, ome.planes[i]))
            abort();
    gi_ome_free(&ome);
    free(text);
    return 0;
}
