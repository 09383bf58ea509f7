#include "core/meta/plane_map.h"

#include "core/base/hash.h"
#include "core/base/memory.h"

void gi_plane_map_free(struct gi_plane_map *map)
{
    for (int i = 0; i < map->image_count; i++)
        free(map->images[i].channel_names);
    free(map->images);
    free(map->planes);
    *map = (struct gi_plane_map){ 0 };
}

int gi_plane_map_add_image(struct gi_plane_map *map, const struct gi_hyperstack *image)
{
    struct gi_hyperstack *added = GI_APPEND(map->images, map->image_count);
    *added = *image;
    added->channel_names = image->channel_names ? gi_copy(image->channel_names) : NULL;
    return map->image_count - 1;
}

void gi_plane_map_add_plane(struct gi_plane_map *map, int image, struct gi_axes axes)
{
    for (const char *letter = "CZT"; *letter && image >= 0; letter++)
        if (*gi_axis(&map->images[image].lengths, *letter) == 1)
            *gi_axis(&axes, *letter) = -1;
    *GI_APPEND(map->planes, map->plane_count) = (struct gi_plane_place){ image, axes };
}

static bool parts_images(char letter)
{
    return letter != 'C' && letter != 'Z' && letter != 'T';
}

bool gi_page_order_add(struct gi_page_order *order, char letter, int length)
{
    if (length == 1)
        return true;
    for (int i = 0; i < order->rank; i++)
        if (order->axes[i].letter == letter && !parts_images(letter))
            return false;
    if (length < 1 || order->rank == GI_MAX_PAGE_AXES)
        return false;
    order->axes[order->rank].letter = letter;
    order->axes[order->rank++].length = length;
    return true;
}

double gi_page_order_count(const struct gi_page_order *order)
{
    double count = 1;
    for (int i = 0; i < order->rank; i++)
        count *= order->axes[i].length;
    return count;
}

static void set_axes(struct gi_hyperstack *image, const struct gi_page_order *order)
{
    char *next = memset(image->order, 0, sizeof image->order);
    image->lengths = (struct gi_axes){ 1, 1, 1 };
    for (int i = 0; i < order->rank; i++) {
        if (parts_images(order->axes[i].letter))
            continue;
        *next++ = order->axes[i].letter;
        *gi_axis(&image->lengths, order->axes[i].letter) = order->axes[i].length;
    }
    for (const char *letter = "CZT"; *letter; letter++)
        if (!strchr(image->order, *letter))
            *next++ = *letter;
}

/* The image counts from 0 within the order. */
static struct gi_plane_place place_of(const struct gi_page_order *order, int64_t page)
{
    struct gi_plane_place place = { 0, GI_NO_AXES };
    int64_t images = 1;
    for (int i = 0; i < order->rank; page /= order->axes[i++].length) {
        int along = (int)(page % order->axes[i].length);
        if (parts_images(order->axes[i].letter)) {
            place.image += (int)(along * images);
            images *= order->axes[i].length;
        } else {
            *gi_axis(&place.axes, order->axes[i].letter) = along;
        }
    }
    return place;
}

void gi_plane_map_add_pages(struct gi_plane_map *map, struct gi_hyperstack like,
                            const struct gi_page_order *order, int first, int count)
{
    set_axes(&like, order);
    uint64_t set = like.set;
    int earlier_images = map->image_count, first_image = place_of(order, first).image;
    for (int page = 0; page < count; page++) {
        struct gi_plane_place place = place_of(order, (int64_t)first + page);
        int image = earlier_images + place.image - first_image;
        if (image == map->image_count) {
            like.set = set ? gi_hash_number(set, (uint64_t)place.image) : 0;
            gi_plane_map_add_image(map, &like);
        }
        gi_plane_map_add_plane(map, image, place.axes);
    }
}
