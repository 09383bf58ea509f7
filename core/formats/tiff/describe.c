#include "core/formats/tiff/describe.h"

#include <math.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/meta/imagej.h"
#include "core/meta/ome.h"

enum { DROPPED_OME }; /* the format's own bit */

static bool have_one_shape(const struct gi_page_source *sources, int count)
{
    for (int i = 1; i < count; i++)
        if (memcmp(&sources[i].shape, &sources->shape, sizeof(struct gi_shape)) != 0)
            return false;
    return true;
}

static bool is_in_order(const int *pages, int count)
{
    for (int i = 0; i < count; i++)
        if (pages[i] != i)
            return false;
    return true;
}

static bool says_anything(const struct gi_hyperstack *hyperstack)
{
    return hyperstack->pixel_width.value != 0 || hyperstack->z_spacing.value != 0 ||
           hyperstack->interval.value != 0 || *hyperstack->value_scale;
}

/* ImageJ has only one order of planes. */
static const char *plane_order(const struct gi_page_source *source, enum gi_sample_type type)
{
    const struct gi_hyperstack *hyperstack = source->page->hyperstack;
    return hyperstack && hyperstack->dialect == GI_OME && gi_ome_holds(type) ? NULL : "CZT";
}

static void drop_what_ome_lacks(struct gi_inheritance *inheritance,
                                const struct gi_page_source *source,
                                const struct gi_hyperstack *hyperstack)
{
    gi_drop_units(inheritance, source, *hyperstack->value_scale);
    gi_drop(inheritance, GI_DROPPED_ORIGIN,
            hyperstack->origin.x != 0 || hyperstack->origin.y != 0 || hyperstack->z_origin != 0);
    gi_drop(inheritance, GI_DROPPED_UNKNOWN_UNIT, !gi_ome_has_units_of(hyperstack));
}

static void add_ome_image(struct gi_text *text, int number,
                          const struct gi_inheritance *inheritance, struct gi_hyperstack hyperstack,
                          const int *pages)
{
    hyperstack.channel_names = gi_inherit_channel_names(inheritance, &hyperstack, pages);
    gi_ome_add_image(text, number, &hyperstack, inheritance->sources[*pages].shape,
                     inheritance->layout->type, pages);
    free(hyperstack.channel_names);
}

static bool is_named_ome(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && dot - path >= 4 && strncasecmp(dot - 4, ".ome", 4) == 0;
}

/* Describes any pages: as one image, or as an image each if their shapes differ. A plain series
 * lies along z, or along t if it has only an interval. */
static char *describe_as_ome(struct gi_inheritance *inheritance, enum gi_sample_type type,
                             int count)
{
    int planes = have_one_shape(inheritance->sources, count) ? count : 1, *pages;
    struct gi_text text = { 0 };
    for (int first = 0; first < count; first += planes) {
        const struct gi_page_source *source = &inheritance->sources[first];
        struct gi_hyperstack hyperstack =
            gi_inherit_hyperstack(inheritance, source, planes, plane_order(source, type), &pages);
        gi_drop(inheritance, GI_DROPPED_AXES,
                planes < count && memcmp(&source->axes, &GI_NO_AXES, sizeof source->axes) != 0);
        if (!pages) {
            bool is_time = hyperstack.interval.value != 0 && hyperstack.z_spacing.value == 0;
            *gi_axis(&hyperstack.lengths, is_time ? 'T' : 'Z') = planes;
            pages = GI_NEW(int, (size_t)planes);
            for (int i = 0; i < planes; i++)
                pages[i] = i;
        }
        drop_what_ome_lacks(inheritance, source, &hyperstack);
        add_ome_image(&text, first, inheritance, hyperstack, pages);
        free(pages);
    }
    return gi_ome_finish(&text);
}

/* Uses the source's dialect, or the other one if only that can describe the pages. Sets `imagej`
 * if the text is ImageJ's. */
static char *describe_as_one(struct gi_inheritance *inheritance, enum gi_sample_type type,
                             int count, struct gi_hyperstack *imagej)
{
    const struct gi_page_source *sources = inheritance->sources;
    char *description = NULL;
    int *pages;
    struct gi_hyperstack hyperstack =
        gi_inherit_hyperstack(inheritance, sources, count, plane_order(sources, type), &pages);
    bool needs_ome = pages && !is_in_order(pages, count);
    if (!have_one_shape(sources, count)) {
        gi_drop(inheritance, GI_DROPPED_SCALES, says_anything(&hyperstack));
        gi_drop(inheritance, GI_DROPPED_AXES, gi_hyperstack_plane_count(&hyperstack) > 1);
    } else if (pages && gi_ome_holds(type) && (needs_ome || hyperstack.dialect == GI_OME)) {
        struct gi_text text = { 0 };
        drop_what_ome_lacks(inheritance, sources, &hyperstack);
        add_ome_image(&text, 0, inheritance, hyperstack, pages);
        description = gi_ome_finish(&text);
    } else if (pages || says_anything(&hyperstack)) {
        if (needs_ome)
            gi_drop_axes(inheritance, &hyperstack, hyperstack.lengths);
        description = gi_imagej_describe(&hyperstack, count);
        *imagej = hyperstack;
        gi_drop(inheritance, GI_IMAGEJ_IGNORES_SCALE,
                *hyperstack.value_scale && type != GI_UINT8 && type != GI_UINT16 &&
                    !sources->scale_is_settled);
    }
    free(pages);
    return description;
}

static int compare_images(const void *left, const void *right)
{
    const struct gi_page_source *a = left, *b = right;
    const struct gi_hyperstack *x = a->page->hyperstack, *y = b->page->hyperstack;
    return x == y ? a->number - b->number : x < y ? -1 : 1;
}

/* Pages of one OME file stay in their images, if each of those is still a hyperstack. Else NULL. */
static char *describe_by_image(struct gi_inheritance *inheritance, enum gi_sample_type type,
                               int count)
{
    struct gi_page_source *sources = GI_NEW(struct gi_page_source, (size_t)count);
    memcpy(sources, inheritance->sources, (size_t)count * sizeof *sources);
    qsort(sources, (size_t)count, sizeof *sources, compare_images);
    struct gi_inheritance attempt = *inheritance;
    struct gi_text text = { 0 };
    bool ok = true;
    for (int first = 0, end = 0, number = 0, *pages; first < count && ok; first = end) {
        while (end < count && sources[end].page->hyperstack == sources[first].page->hyperstack)
            end++;
        struct gi_hyperstack hyperstack = gi_inherit_hyperstack(
            &attempt, sources + first, end - first, plane_order(sources + first, type), &pages);
        ok = pages && have_one_shape(sources + first, end - first);
        if (ok)
            add_ome_image(&text, number++, inheritance, hyperstack, pages);
        free(pages);
    }
    free(sources);
    if (!ok) {
        free(text.chars);
        return NULL;
    }
    *inheritance = attempt;
    return gi_ome_finish(&text);
}

/* ImageJ's description has only the unit, and takes the size from the resolution. */
static void match_imagej(const struct gi_hyperstack *imagej, struct gi_resolution *resolution)
{
    double width = imagej->pixel_width.value, height = imagej->pixel_height.value;
    height = height != 0 ? height : width;
    if (width == 0 || (resolution->unit != GI_NO_RESOLUTION &&
                       fabs(gi_ratio_value(resolution->x) * width - 1) < 1e-12 &&
                       fabs(gi_ratio_value(resolution->y) * height - 1) < 1e-12))
        return;
    *resolution = (struct gi_resolution){ gi_ratio_near(1 / fabs(width)),
                                          gi_ratio_near(1 / fabs(height)), GI_PER_ANY_UNIT };
}

char *gi_tiff_describe_output(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    const struct gi_page_source *sources = inheritance->sources;
    bool any = false, one_file = true, several_images = false;
    for (int i = 0; i < layout->page_count; i++) {
        any |= sources[i].page->hyperstack != NULL ||
               memcmp(&sources[i].axes, &sources->axes, sizeof sources->axes) != 0;
        one_file &= sources[i].page->hyperstack && sources[i].file == sources->file;
        several_images |= sources[i].page->hyperstack != sources->page->hyperstack;
    }
    struct gi_hyperstack imagej = { 0 };
    char *description = NULL;
    if (one_file && several_images && gi_ome_holds(layout->type))
        description = describe_by_image(inheritance, layout->type, layout->page_count);
    /* Under ImageJ's description, other programs would take a COG's overviews for frames. */
    bool is_cog = !layout->format->holds_series;
    bool needs_ome = is_named_ome(layout->path) || (is_cog && any);
    if (!description && needs_ome && gi_ome_holds(layout->type))
        description = describe_as_ome(inheritance, layout->type, layout->page_count);
    gi_drop(inheritance, DROPPED_OME, needs_ome && !description);
    if (any && !description && !is_cog)
        description = describe_as_one(inheritance, layout->type, layout->page_count, &imagej);
    gi_drop(inheritance, GI_IMAGEJ_CANNOT_READ,
            description && !gi_is_ome(description) && layout->compression == GI_ZSTD);
    for (int i = 0; i < layout->page_count; i++) {
        struct gi_page_tags tags = gi_inherit_tags(inheritance, &sources[i]);
        match_imagej(&imagej, &tags.resolution);
        inheritance->tags[i] = gi_tag_pool_add(inheritance->tag_pool, &tags);
    }
    return description;
}
