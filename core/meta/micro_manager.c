#include "core/meta/micro_manager.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/meta/json_scan.h"

enum { MOST_NAME_BYTES = 1 << 14 };

/* -1 if there are too many names. */
static int number_channel(struct gi_text *names, struct gi_json_span quoted)
{
    char *raw = gi_copy_part(quoted.chars + 1, GI_MAX(quoted.length, 2) - 2);
    struct gi_text name = { 0 };
    gi_text_add_printable(&name, raw);
    gi_text_add_string(&name, "\n");
    int number = 0;
    const char *line = names->chars ? names->chars : "";
    for (; *line && strncmp(line, name.chars, name.length) != 0; number++)
        line = strchr(line, '\n') + 1;
    if (!*line)
        gi_text_add_string(names, name.chars);
    free(name.chars);
    free(raw);
    return names->length <= MOST_NAME_BYTES ? number : -1;
}

static uint64_t hash_span(uint64_t hash, struct gi_json_span span)
{
    for (size_t i = 0; i < span.length; i++)
        hash = gi_hash_number(hash, (unsigned char)span.chars[i]);
    return hash;
}

bool gi_mm_add_axes(struct gi_mm_list *list, const char *json, int page)
{
    struct gi_mm_frame frame = { .page = page };
    for (;;) {
        struct gi_json_span name = gi_json_next(&json), value = gi_json_next(&json);
        if (!value.chars)
            break;
        int *place = gi_json_is_string(name, "channel") ? &frame.axes.channel
                     : gi_json_is_string(name, "z")     ? &frame.axes.z
                     : gi_json_is_string(name, "time")  ? &frame.axes.t
                                                        : NULL;
        if (!place) {
            frame.image += hash_span(hash_span(0, name), value); /* a sum, as their order varies */
        } else if (place == &frame.axes.channel && *value.chars == '"') {
            if ((*place = number_channel(&list->channel_names, value)) < 0)
                return false;
        } else if (!gi_json_to_int(value, place)) {
            return false;
        }
    }
    *GI_APPEND(list->frames, list->count) = frame;
    return true;
}

static uint32_t little_endian(const uint8_t *at)
{
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

/* A length, and then its text. NULL at the end. The caller frees it. */
static char *take_text(const uint8_t **at, const uint8_t *end)
{
    uint32_t length = end - *at >= 4 ? little_endian(*at) : 0;
    if (length == 0 || length > (size_t)(end - *at) - 4)
        return NULL;
    *at += 4 + (size_t)length;
    return gi_copy_part((const char *)*at - length, length);
}

static int compare_offsets(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool gi_mm_add_index(struct gi_mm_list *list, const uint8_t *index, size_t bytes,
                     const char *file_name, const uint64_t *pixels_at, int page_count)
{
    enum { NUMBER_BYTES = 32 }; /* after the axes and the file's name; first the pixels' offset */
    const uint8_t *at = index, *end = index + bytes;
    bool ok = true;
    for (bool is_whole = true; ok && is_whole;) {
        char *axes = take_text(&at, end), *name = axes ? take_text(&at, end) : NULL;
        is_whole = name && end - at >= NUMBER_BYTES;
        if (is_whole) {
            uint64_t offset = little_endian(at);
            const uint64_t *found =
                bsearch(&offset, pixels_at, (size_t)page_count, sizeof offset, compare_offsets);
            bool is_here = found && strcmp(name, file_name) == 0;
            ok = gi_mm_add_axes(list, axes, is_here ? (int)(found - pixels_at) : -1);
            at += NUMBER_BYTES;
        }
        free(axes);
        free(name);
    }
    return ok;
}

/* Places count from 0, except that z may start below. Gives that start. */
static struct gi_axes find_lengths(const struct gi_mm_list *list, const char *summary,
                                   struct gi_axes *lengths)
{
    struct gi_axes start = { 0, 0, 0 };
    *lengths = (struct gi_axes){ 1, 1, 1 };
    gi_json_to_int(gi_json_member(summary, "Channels"), &lengths->channel);
    gi_json_to_int(gi_json_member(summary, "Slices"), &lengths->z);
    gi_json_to_int(gi_json_member(summary, "Frames"), &lengths->t);
    for (const char *letter = "CZT"; *letter; letter++) {
        int *first = gi_axis(&start, *letter), *length = gi_axis(lengths, *letter), last = 0;
        for (int i = 0; i < list->count; i++) {
            *first = GI_MIN(*first, *gi_axis(&list->frames[i].axes, *letter));
            last = GI_MAX(last, *gi_axis(&list->frames[i].axes, *letter));
        }
        *length = GI_MAX(*length, last - *first + 1);
    }
    return start;
}

static struct gi_quantity micrometres(const char *summary, const char *key)
{
    const char *value = gi_json_member(summary, key).chars;
    return gi_quantity_of(value ? fabs(strtod(value, NULL)) : 0, "\u00b5m");
}

/* The image with this `set`, which is added if it is new. */
static int find_image(struct gi_plane_map *map, const struct gi_hyperstack *image)
{
    for (int i = map->image_count - 1; i >= 0; i--)
        if (map->images[i].set == image->set)
            return i;
    return gi_plane_map_add_image(map, image);
}

void gi_mm_place(const struct gi_mm_list *list, const char *summary, int page_count,
                 struct gi_plane_map *map)
{
    struct gi_hyperstack image = { .dialect = GI_MICRO_MANAGER,
                                   .order = "CZT",
                                   .channel_names = list->channel_names.chars };
    struct gi_axes start = find_lengths(list, summary, &image.lengths);
    image.pixel_width = image.pixel_height = micrometres(summary, "PixelSize_um");
    if (image.lengths.z > 1)
        image.z_spacing = micrometres(summary, "z-step_um");

    const struct gi_mm_frame **frames = GI_NEW(const struct gi_mm_frame *, (size_t)page_count);
    for (int i = 0; i < list->count; i++)
        if (list->frames[i].page >= 0)
            frames[list->frames[i].page] = &list->frames[i];
    bool is_complete = gi_hyperstack_plane_count(&image) > 1;
    for (int page = 0; page < page_count; page++)
        is_complete &= frames[page] != NULL;
    uint64_t acquisition = gi_hash_string(0, summary);
    for (int page = 0; page < page_count && is_complete; page++) {
        struct gi_axes axes = frames[page]->axes;
        image.set = gi_hash_number(acquisition, frames[page]->image);
        gi_plane_map_add_plane(
            map, find_image(map, &image),
            (struct gi_axes){ axes.channel - start.channel, axes.z - start.z, axes.t - start.t });
    }
    free(frames);
}

void gi_mm_list_free(struct gi_mm_list *list)
{
    free(list->frames);
    free(list->channel_names.chars);
}
