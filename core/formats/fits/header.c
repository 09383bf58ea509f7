#include "core/formats/fits/header.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/formats/fits/fits.h"
#include "core/meta/georeference.h"
#include "core/meta/wcs.h"

enum { MOST_AXES = 16, FIRST_AXIS = 3 };

/* The axes after the rows and columns, the fastest first. */
struct axes {
    int count;
    int lengths[MOST_AXES];
    const char *names[MOST_AXES]; /* NULL keeps the source's card */
    struct gi_quantity steps[MOST_AXES];
};

static void add_axis(struct axes *axes, int length, const char *name, struct gi_quantity step)
{
    if (length == 1)
        return;
    axes->lengths[axes->count] = length;
    axes->steps[axes->count] = step;
    axes->names[axes->count++] = name;
}

static struct gi_text moved_cards(const struct gi_page *page, struct gi_affine map, bool *lost_wcs,
                                  bool *lost_sections)
{
    struct gi_text cards = { 0 };
    gi_text_printf(&cards, "%s", page->cards ? page->cards : "");
    *lost_wcs = !gi_wcs_move(&cards, map);
    *lost_sections = !gi_sensor_cards_move(&cards, map);
    return cards;
}

/* Whether it says where the pixels lie on the sky. */
static bool is_of_sky(const char *card, const void *unused)
{
    (void)unused;
    struct gi_card_key key = gi_card_key(card);
    return gi_key_matches(key.chars, gi_wcs_keys) ||
           gi_key_matches(key.chars, "RADESYS? RADECSYS EQUINOX? EPOCH SECPIX* PIXSCAL*");
}

static bool is_not_of_sky(const char *card, const void *unused)
{
    return !is_of_sky(card, unused);
}

/* Its own cards, but its reference's coordinates. A further axis, such as a frequency, is the
 * frame's own, and is kept only if the two share one header. */
static struct gi_text registered_cards(struct gi_inheritance *inheritance,
                                       const struct gi_page_source *source)
{
    bool lost_wcs, lost_sections, unused;
    struct gi_text cards = moved_cards(source->page, source->map, &unused, &lost_sections);
    struct gi_text sky =
        moved_cards(source->place.page, source->place.content_map, &lost_wcs, &unused);
    if (source->place.page->cards != source->page->cards) {
        gi_wcs_drop_further_axes(&sky);
        lost_wcs |= gi_wcs_drop_further_axes(&cards);
    }
    /* The motion is not known yet. Any fraction of a pixel drops what depends on it. */
    lost_sections |= !gi_sensor_cards_move(&cards, gi_affine_shift(0.5, 0.5));
    gi_drop(inheritance, GI_FITS_DROPPED_PLACE, lost_wcs || lost_sections);
    gi_cards_remove_if(&cards, is_of_sky, NULL);
    gi_cards_remove_if(&sky, is_not_of_sky, NULL);
    gi_text_add(&cards, sky.chars, sky.length);
    free(sky.chars);
    return cards;
}

static struct gi_text placed_cards(struct gi_inheritance *inheritance,
                                   const struct gi_page_source *source)
{
    if (source->place.is_registered)
        return registered_cards(inheritance, source);
    bool lost_wcs, lost_sections;
    struct gi_text cards =
        moved_cards(source->page, source->place.content_map, &lost_wcs, &lost_sections);
    gi_drop(inheritance, GI_FITS_DROPPED_PLACE, lost_wcs || lost_sections);
    return cards;
}

static struct gi_text cards_of(struct gi_inheritance *inheritance,
                               const struct gi_page_source *source)
{
    struct gi_text cards = placed_cards(inheritance, source);
    gi_cards_remove(&cards, "DATAMIN DATAMAX");
    if (!inheritance->keeps_units) {
        gi_drop_units(inheritance, source, gi_cards_remove(&cards, "BUNIT"));
        gi_cards_remove(&cards, "SATURATE PEDESTAL CBLACK CWHITE");
    }
    if (source->shape.channels > 1 || source->place.is_debayered)
        gi_cards_remove(&cards, "BAYERPAT XBAYROFF YBAYROFF");
    return cards;
}

static bool is_missing_from(const char *card, const void *cards)
{
    size_t length = (size_t)(gi_card_after(card) - card);
    for (const char *other = cards; *other; other = gi_card_after(other))
        if (strncmp(card, other, length) == 0)
            return false;
    return true;
}

static bool is_wcs_missing_from(const char *card, const void *cards)
{
    return gi_key_matches(gi_card_key(card).chars, gi_wcs_keys) && is_missing_from(card, cards);
}

static bool have_same_cards(const struct gi_page_source *a, const struct gi_page_source *b)
{
    return a->page->cards == b->page->cards && a->place.page->cards == b->place.page->cards &&
           gi_affine_equal(a->map, b->map) &&
           gi_affine_equal(a->place.content_map, b->place.content_map);
}

/* A cube has the cards that all its frames share, and a coordinate system only if they share all of
 * it. */
static struct gi_text common_cards(const struct gi_layout *layout,
                                   struct gi_inheritance *inheritance)
{
    const struct gi_page_source *sources = inheritance->sources;
    struct gi_text cards = cards_of(inheritance, sources);
    for (int i = 1; i < layout->page_count; i++) {
        if (have_same_cards(&sources[i], &sources[i - 1]))
            continue;
        struct gi_text other = cards_of(inheritance, &sources[i]);
        if (gi_cards_remove_if(&cards, is_wcs_missing_from, other.chars)) {
            gi_cards_remove(&cards, gi_wcs_keys);
            gi_drop(inheritance, GI_FITS_DROPPED_WCS, true);
        }
        gi_cards_remove_if(&cards, is_missing_from, other.chars);
        free(other.chars);
    }
    return cards;
}

/* Of a source that is still a plane of its cube; -1 if planes have been combined. */
static int plane_of(const struct gi_page_source *source)
{
    bool is_combined = memcmp(&source->axes, &source->page->axes, sizeof source->axes) != 0;
    return source->page->hyperstack ? (is_combined ? -1 : (int)(source->page - source->file->pages))
           : source->file->page_count == 1 ? 0
                                           : -1;
}

/* If the pages are planes of one cube, evenly spaced along each of its axes, keeps those axes and
 * their coordinates. */
static bool keep_cube(const struct gi_layout *layout, const struct gi_page_source *sources,
                      struct gi_text *cards, struct axes *axes)
{
    int firsts[MOST_AXES], steps[MOST_AXES], page_stride = 1, plane_stride = 1;
    struct axes cube = { 0 };
    for (int page = 0; page < layout->page_count; page++)
        if (sources[page].page->cards != sources->page->cards || plane_of(&sources[page]) < 0)
            return false;
    for (int length;
         (length = (int)gi_cards_number(sources->page->cards,
                                        gi_key("NAXIS%d", FIRST_AXIS + cube.count).chars, 0)) > 0;
         cube.count++) {
        int *count = &cube.lengths[cube.count],
            first = firsts[cube.count] = plane_of(sources) / plane_stride % length;
        int block = plane_of(sources) / plane_stride / length;
        for (*count = 1; *count * page_stride < layout->page_count &&
                         plane_of(&sources[*count * page_stride]) / plane_stride / length == block;)
            ++*count;
        int step = steps[cube.count] =
            *count > 1 ? plane_of(&sources[page_stride]) / plane_stride % length - first : 1;
        for (int page = 0; page < layout->page_count; page++)
            if (step == 0 || plane_of(&sources[page]) / plane_stride % length !=
                                 first + page / page_stride % *count * step)
                return false;
        page_stride *= *count;
        plane_stride *= length;
    }
    if (cube.count == 0 || page_stride != layout->page_count || layout->shapes->channels > 1)
        return false;
    for (int i = 0; i < cube.count; i++)
        gi_wcs_slice(cards, FIRST_AXIS + i, firsts[i], steps[i]);
    /* Without coordinates, an axis of one plane says nothing. */
    while (cube.count > 0 && cube.lengths[cube.count - 1] == 1 &&
           !gi_cards_have(cards->chars, gi_key("CRPIX%d? CRVAL%d?", FIRST_AXIS + cube.count - 1,
                                               FIRST_AXIS + cube.count - 1)
                                            .chars))
        gi_cards_remove(cards, gi_key("FRAMEAX%d", FIRST_AXIS + --cube.count).chars);
    *axes = cube;
    return true;
}

static struct axes named_axes(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    struct axes axes = { 0 };
    int *pages;
    struct gi_hyperstack hyperstack =
        gi_inherit_hyperstack(inheritance, inheritance->sources, layout->page_count, NULL, &pages);
    bool is_in_order = pages != NULL;
    for (int i = 0; i < layout->page_count && is_in_order; i++)
        is_in_order = pages[i] == i;
    free(pages);
    add_axis(&axes, layout->shapes->channels, "channel", (struct gi_quantity){ 0 });
    if (!is_in_order) {
        gi_drop_axes(inheritance, &hyperstack, hyperstack.lengths);
        add_axis(&axes, layout->page_count, axes.count ? "t" : "frame", (struct gi_quantity){ 0 });
    }
    for (const char *letter = hyperstack.order; *letter && is_in_order; letter++)
        add_axis(&axes, *gi_axis(&hyperstack.lengths, *letter),
                 *letter == 'C'   ? "channel"
                 : *letter == 'Z' ? "z"
                                  : "t",
                 *letter == 'Z'   ? hyperstack.z_spacing
                 : *letter == 'T' ? hyperstack.interval
                                  : (struct gi_quantity){ 0 });
    return axes;
}

/* A linear coordinate, in micrometres or seconds, that starts at the first pixel. */
static void set_step(struct gi_inheritance *inheritance, struct gi_text *cards, int axis,
                     struct gi_quantity step)
{
    double metres = gi_quantity_metres(&step);
    bool is_time = gi_key_matches(step.unit, "s sec");
    bool is_micrometres = gi_key_matches(step.unit, "um micron microns \u00b5m");
    gi_drop(inheritance, GI_DROPPED_UNKNOWN_UNIT, *step.unit && metres == 0 && !is_time);
    gi_cards_set_text(cards, gi_key("CTYPE%d", axis).chars, "LINEAR");
    gi_cards_set_number(cards, gi_key("CRPIX%d", axis).chars, 1);
    gi_cards_set_number(cards, gi_key("CRVAL%d", axis).chars, 0);
    if (metres == 0 && !is_time)
        return;
    gi_cards_set_number(cards, gi_key("CDELT%d", axis).chars,
                        is_time || is_micrometres ? step.value : metres * 1e6);
    gi_cards_set_text(cards, gi_key("CUNIT%d", axis).chars, is_time ? "s" : "um");
}

static void set_steps(struct gi_inheritance *inheritance, struct gi_text *cards,
                      const struct axes *axes)
{
    struct gi_quantity size[2];
    gi_inherit_pixel_size(inheritance->sources, size);
    bool has_any = *size->unit;
    for (int i = 0; i < axes->count; i++)
        has_any |= *axes->steps[i].unit != '\0';
    for (int axis = 1; axis < FIRST_AXIS + axes->count && has_any; axis++)
        set_step(inheritance, cards, axis,
                 axis < FIRST_AXIS ? size[axis - 1] : axes->steps[axis - FIRST_AXIS]);
}

static struct gi_text storage_cards(const struct gi_layout *layout, const struct axes *axes)
{
    struct gi_fits_type stored = gi_fits_type(layout->type);
    struct gi_text cards = { 0 };
    gi_cards_set(&cards, "SIMPLE", "T");
    gi_cards_set_integer(&cards, "BITPIX", stored.bitpix);
    gi_cards_set_integer(&cards, "NAXIS", 2 + axes->count);
    gi_cards_set_integer(&cards, "NAXIS1", layout->shapes->width);
    gi_cards_set_integer(&cards, "NAXIS2", layout->shapes->height);
    for (int i = 0; i < axes->count; i++)
        gi_cards_set_integer(&cards, gi_key("NAXIS%d", FIRST_AXIS + i).chars, axes->lengths[i]);
    if (stored.bzero) {
        gi_cards_set_integer(&cards, "BSCALE", 1);
        gi_cards_set(&cards, "BZERO", stored.bzero);
    }
    if (layout->has_nodata && stored.bitpix > 0)
        gi_cards_set(
            &cards, "BLANK",
            gi_key("%.0f",
                   fmin(layout->nodata - (stored.bzero ? strtod(stored.bzero, NULL) : 0), 0x1p63))
                .chars);
    for (int i = 0; i < axes->count; i++)
        if (axes->names[i])
            gi_cards_set_text(&cards, gi_key("FRAMEAX%d", FIRST_AXIS + i).chars, axes->names[i]);
    return cards;
}

char *gi_fits_header(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    const struct gi_page_source *sources = inheritance->sources;
    struct gi_text cards = common_cards(layout, inheritance);
    struct axes axes;
    if (!keep_cube(layout, sources, &cards, &axes)) {
        /* Planes that were combined have no place on their axis, so nothing is lost. */
        gi_drop(inheritance, GI_FITS_DROPPED_PLACE,
                gi_wcs_drop_further_axes(&cards) && layout->page_count > 1);
        gi_cards_remove(&cards, "FRAMEAX#");
        axes = named_axes(layout, inheritance);
        if (!sources->page->cards && !sources->place.page->cards)
            set_steps(inheritance, &cards, &axes);
    }
    gi_cards_remove(&cards, "NAXIS#");
    gi_drop(inheritance, GI_FITS_DROPPED_GEOREFERENCE,
            gi_is_georeferenced(sources->place.page->tags));
    gi_drop(inheritance, GI_FITS_DROPPED_NODATA,
            layout->has_nodata && !isnan(layout->nodata) &&
                gi_sample_traits[layout->type].is_float);
    if (!sources->page->cards)
        gi_drop_calibration(inheritance, sources);
    struct gi_text header = storage_cards(layout, &axes);
    gi_text_add(&header, cards.chars, cards.length);
    free(cards.chars);
    return gi_text_take(&header);
}
