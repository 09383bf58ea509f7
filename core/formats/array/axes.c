#include "core/formats/array/axes.h"

#include <ctype.h>
#include <strings.h>

#include "core/meta/gdal_items.h"
#include "core/meta/georeference.h"

char gi_axis_letter(const char *name)
{
    static const char *const names[] = { "t", "time", "c", "channel", "z", "y", "x" };
    for (size_t i = 0; name && i < GI_COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return (char)toupper(*name);
    return 0;
}

/* A hyperstack's origin counts from the corner of the first pixel, and 0 means none. */
static double origin_of(const struct gi_array_axis *axis, double centre)
{
    return axis->start != 0 && axis->step.value != 0 ? centre - axis->start / axis->step.value : 0;
}

static double start_of(double origin, double centre, struct gi_quantity step)
{
    return origin != 0 ? (centre - origin) * step.value : 0;
}

void gi_array_apply_axes(struct gi_image_file *file, const struct gi_array_axis *axes, int rank)
{
    const struct gi_array_axis *y = &axes[rank - 2], *x = y + 1;
    if ((y->letter && y->letter != 'Y') || (x->letter && x->letter != 'X'))
        return;
    struct gi_hyperstack hyperstack = { .dialect = GI_OME,
                                        .lengths = { 1, 1, 1 },
                                        .pixel_width = x->step,
                                        .pixel_height = y->step,
                                        .origin = { origin_of(x, 0.5), origin_of(y, 0.5) } };
    char *order = hyperstack.order;
    bool is_named = true;
    for (int i = rank - 3; i >= 0; i--) {
        const struct gi_array_axis *axis = &axes[i];
        if (!axis->letter || !strchr("CZT", axis->letter) ||
            strchr(hyperstack.order, axis->letter)) {
            is_named &= axis->length == 1;
            continue;
        }
        *order++ = axis->letter;
        *gi_axis(&hyperstack.lengths, axis->letter) = (int)axis->length;
        if (axis->letter == 'T')
            hyperstack.interval = axis->step;
        if (axis->letter == 'Z') {
            hyperstack.z_spacing = axis->step;
            hyperstack.z_origin = origin_of(axis, 0);
        }
    }
    if (!is_named)
        hyperstack.lengths = (struct gi_axes){ 1, 1, 1 };
    if (x->step.value == 0 && gi_hyperstack_plane_count(&hyperstack) == 1)
        return;
    for (const char *letter = "CZT"; *letter; letter++)
        if (!strchr(hyperstack.order, *letter))
            *order++ = *letter;
    *GI_APPEND(file->hyperstacks, file->hyperstack_count) = hyperstack;
    for (int i = 0; i < file->page_count; i++) {
        file->pages[i].hyperstack = file->hyperstacks;
        file->pages[i].axes = gi_hyperstack_place(&hyperstack, i);
    }
}

/* The pixel size that all the pages have. What an array cannot hold is dropped. */
static void inherit_pixel_size(const struct gi_layout *layout, struct gi_inheritance *inheritance,
                               const struct gi_hyperstack *hyperstack, struct gi_quantity size[2])
{
    bool agree = true;
    for (int page = 0; page < layout->page_count; page++) {
        const struct gi_page_source *source = &inheritance->sources[page];
        struct gi_resolution resolution =
            gi_resolution_move(gi_page_resolution(source->page), source->map);
        struct gi_gdal_items items = gi_gdal_items_read(source->page->tags);
        struct gi_quantity own[2];
        gi_pixel_size(hyperstack, &resolution, page ? own : size);
        agree &=
            !page || (gi_quantities_agree(own, size) && gi_quantities_agree(own + 1, size + 1));
        gi_drop(inheritance, GI_DROPPED_GEOREFERENCE,
                gi_is_georeferenced(source->place.page->tags));
        gi_drop(inheritance, GI_DROPPED_UNITS,
                *hyperstack->value_scale || gi_gdal_items_have_units(&items));
        gi_gdal_items_free(&items);
    }
    gi_drop(inheritance, GI_DROPPED_SCALES, !agree);
    if (!agree)
        size[0] = size[1] = (struct gi_quantity){ 0 };
}

/* In one allocation, as a layout's details must be. */
static struct gi_array_output *new_output(int pages, const char *channel_names)
{
    size_t name_bytes = strlen(channel_names) + 1;
    struct gi_array_output *output =
        gi_alloc(1, sizeof *output + (size_t)pages * sizeof(int) + name_bytes);
    if (channel_names[strspn(channel_names, "\n")])
        output->channel_names = memcpy(output->planes + pages, channel_names, name_bytes);
    return output;
}

struct gi_array_output *gi_array_describe(const struct gi_layout *layout,
                                          struct gi_inheritance *inheritance)
{
    int count = layout->page_count, channels = layout->shapes->channels, *pages;
    struct gi_hyperstack hyperstack =
        gi_inherit_hyperstack(inheritance, inheritance->sources, count, "ZCT", &pages);
    char *names = pages && channels == 1 ? gi_inherit_channel_names(inheritance, &hyperstack, pages)
                                         : gi_copy("");
    struct gi_array_output *output = new_output(count, names);
    free(names);
    struct gi_quantity size[2];
    inherit_pixel_size(layout, inheritance, &hyperstack, size);
    /* A plain series becomes slices, as in ImageJ, or time if it must come before channels. */
    output->is_plain_series = !pages;
    if (!pages)
        *gi_axis(&hyperstack.lengths, channels > 1 ? 'T' : 'Z') = count;
    int slices = hyperstack.lengths.z;
    for (int plane = 0; plane < count; plane++)
        output->planes[pages ? pages[plane] : plane] =
            plane / slices * channels * slices + plane % slices;
    free(pages);
    const struct gi_array_axis axes[] = {
        { 'T', (uint64_t)hyperstack.lengths.t, hyperstack.interval, 0 },
        { 'C', (uint64_t)hyperstack.lengths.channel * (uint64_t)channels, { 0, "" }, 0 },
        { 'Z', (uint64_t)slices, hyperstack.z_spacing,
          start_of(hyperstack.z_origin, 0, hyperstack.z_spacing) },
        { 'Y', (uint64_t)layout->shapes->height, size[1],
          start_of(hyperstack.origin.y, 0.5, size[1]) },
        { 'X', (uint64_t)layout->shapes->width, size[0],
          start_of(hyperstack.origin.x, 0.5, size[0]) },
    };
    for (size_t i = 0; i < GI_COUNT(axes); i++)
        if (axes[i].length > 1 || i + 2 >= GI_COUNT(axes))
            output->axes[output->rank++] = axes[i];
    return inheritance->details = output;
}

uint64_t gi_array_output_frame(const struct gi_array_output *output, int page, int channel)
{
    bool has_slices = output->rank > 2 && output->axes[output->rank - 3].letter == 'Z';
    return (uint64_t)output->planes[page] +
           (uint64_t)channel * (has_slices ? output->axes[output->rank - 3].length : 1);
}

void gi_extract_channel(const uint8_t *rows, struct gi_shape shape, enum gi_sample_type type,
                        int channel, struct gi_span columns, uint8_t *plane, size_t pitch)
{
    size_t size = (size_t)gi_sample_traits[type].bytes, step = size * (size_t)shape.channels;
    rows += (size_t)columns.first * step + (size_t)channel * size;
    for (int row = 0; row < shape.height;
         row++, rows += gi_row_bytes(shape, type), plane += pitch) {
        if (shape.channels == 1)
            memcpy(plane, rows, (size_t)columns.count * size);
        for (size_t x = 0; x < (size_t)columns.count && shape.channels > 1; x++)
            memcpy(plane + x * size, rows + x * step, size);
    }
}
