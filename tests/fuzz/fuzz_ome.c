/* Any bytes as OME-XML. Every plane that it places must lie inside its image. */
#include <stdlib.h>

#include "core/meta/ome.h"

enum { DIRECTORIES = 12 };

static bool is_inside(const struct gi_ome *ome, struct gi_plane_place place)
{
    if (place.image >= ome->image_count)
        return false;
    const struct gi_hyperstack *image = &ome->images[place.image].hyperstack;
    free(gi_hyperstack_channel_name(image, place.axes.channel));
    return place.axes.channel < image->lengths.channel && place.axes.z < image->lengths.z &&
           place.axes.t < image->lengths.t;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = gi_copy_part((const char *)data, size);
    struct gi_ome ome = { 0 };
    struct gi_plane_place *places =
        gi_is_ome(text) && gi_ome_parse(text, &ome)
            ? gi_ome_place(&ome, (struct gi_ome_file){ "a.tif", ome.uuid, DIRECTORIES, true })
            : NULL;
    for (int i = 0; places && i < DIRECTORIES; i++)
        if (places[i].image >= 0 && !is_inside(&ome, places[i]))
            abort();
    free(places);
    gi_ome_free(&ome);
    free(text);
    return 0;
}
