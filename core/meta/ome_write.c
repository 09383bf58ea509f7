#include "core/meta/ome.h"

#include <math.h>
#include <stdlib.h>

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

bool gi_ome_holds(enum gi_sample_type type)
{
    return type != GI_FLOAT16 && type != GI_INT64 && type != GI_UINT64;
}

static const char *type_name(enum gi_sample_type type)
{
    return type == GI_FLOAT32   ? "float"
           : type == GI_FLOAT64 ? "double"
                                : gi_sample_traits[type].name;
}

/* Each list has OME's symbol, and then other spellings, between bars. */
static const char *const length_units[] = {
    "\u00b5m|um|\u03bcm|micron|microns|micrometer|micrometre",
    "nm|nanometer|nanometre",
    "mm|millimeter|millimetre",
    "cm|centimeter|centimetre",
    "m|meter|metre",
    "km|kilometer|kilometre",
    "\u00c5|\u212b|A|angstrom|Angstrom",
    "in|inch|inches",
    "pixel|pixels|px|",
    "pm",
    "fm",
    "am",
    "zm",
    "ym",
    "dm",
    "dam",
    "hm",
    "Mm",
    "Gm",
    "Tm",
    "Pm",
    "Em",
    "Zm",
    "Ym",
    "thou",
    "li",
    "ft",
    "yd",
    "mi",
    "ua",
    "ly",
    "pc",
    "pt",
    "reference frame",
    NULL,
};
static const char *const time_units[] = {
    "s|sec|secs|second|seconds",
    "ms|msec|millisecond|milliseconds",
    "\u00b5s|us|\u03bcs|usec",
    "ns|nsec",
    "min|mins|minute|minutes",
    "h|hr|hrs|hour|hours",
    "d|day|days",
    "ps",
    "fs",
    "as",
    "zs",
    "ys",
    "cs",
    "ds",
    "das",
    "hs",
    "ks",
    "Ms",
    "Gs",
    "Ts",
    "Ps",
    "Es",
    "Zs",
    "Ys",
    NULL,
};

/* The list that has this spelling, or NULL. */
static const char *find_unit(const char *const *lists, const char *unit)
{
    for (; *lists; lists++)
        for (const char *at = *lists; at; at = strchr(at, '|') ? strchr(at, '|') + 1 : NULL)
            if (strcspn(at, "|") == strlen(unit) && strncmp(at, unit, strlen(unit)) == 0)
                return *lists;
    return NULL;
}

bool gi_ome_has_units_of(const struct gi_hyperstack *hyperstack)
{
    return find_unit(length_units, hyperstack->pixel_width.unit) &&
           find_unit(length_units, hyperstack->pixel_height.unit) &&
           find_unit(length_units, hyperstack->z_spacing.unit) &&
           (hyperstack->interval.value == 0 || find_unit(time_units, hyperstack->interval.unit));
}

/* In raw UTF-8: Bio-Formats drops the whole description if it meets a character reference. */
static void add_quantity(struct gi_text *text, const char *name, const struct gi_quantity *quantity,
                         const char *const *units)
{
    const char *unit = find_unit(units, quantity->unit);
    if (quantity->value != 0 && unit)
        gi_text_printf(text, " %s=\"%s\" %sUnit=\"%.*s\"", name,
                       gi_number_label(fabs(quantity->value)).chars, name, (int)strcspn(unit, "|"),
                       unit);
}

/* With named entities, for the same reason. */
static void add_name(struct gi_text *text, const struct gi_hyperstack *hyperstack, int channel)
{
    char *name = gi_hyperstack_channel_name(hyperstack, channel);
    if (!name)
        return;
    gi_text_add_string(text, " Name=\"");
    for (const char *at = name; *at; at++) {
        const char *entity = *at == '&'   ? "&amp;"
                             : *at == '<' ? "&lt;"
                             : *at == '"' ? "&quot;"
                                          : at;
        gi_text_add(text, entity, entity == at ? 1 : strlen(entity));
    }
    gi_text_add_string(text, "\"");
    free(name);
}

static void add_runs(struct gi_text *text, const struct gi_hyperstack *hyperstack, const int *pages)
{
    int count = gi_hyperstack_plane_count(hyperstack);
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && pages[end] == pages[end - 1] + 1)
            end++;
        struct gi_axes place = gi_hyperstack_place(hyperstack, first);
        gi_text_printf(
            text,
            "<TiffData IFD=\"%d\" FirstC=\"%d\" FirstZ=\"%d\" FirstT=\"%d\" PlaneCount=\"%d\"/>",
            pages[first], GI_MAX(place.channel, 0), GI_MAX(place.z, 0), GI_MAX(place.t, 0),
            end - first);
    }
}

void gi_ome_add_image(struct gi_text *text, int number, const struct gi_hyperstack *hyperstack,
                      struct gi_shape shape, enum gi_sample_type type, const int *pages)
{
    if (number == 0)
        gi_text_printf(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"" SCHEMA
                             "\" xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
                             "xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\">");
    gi_text_printf(
        text,
        "<Image ID=\"Image:%d\"><Pixels ID=\"Pixels:%d\" DimensionOrder=\"XY%s\" "
        "Type=\"%s\" SizeX=\"%d\" SizeY=\"%d\" SizeC=\"%jd\" SizeZ=\"%d\" SizeT=\"%d\"%s",
        number, number, hyperstack->order, type_name(type), shape.width, shape.height,
        (intmax_t)hyperstack->lengths.channel * shape.channels, hyperstack->lengths.z,
        hyperstack->lengths.t, shape.channels > 1 ? " Interleaved=\"true\"" : "");
    add_quantity(text, "PhysicalSizeX", &hyperstack->pixel_width, length_units);
    add_quantity(text, "PhysicalSizeY", &hyperstack->pixel_height, length_units);
    add_quantity(text, "PhysicalSizeZ", &hyperstack->z_spacing, length_units);
    add_quantity(text, "TimeIncrement", &hyperstack->interval, time_units);
    gi_text_add(text, ">", 1);
    for (int channel = 0; channel < hyperstack->lengths.channel; channel++) {
        gi_text_printf(text, "<Channel ID=\"Channel:%d:%d\"", number, channel);
        add_name(text, hyperstack, channel);
        gi_text_printf(text, " SamplesPerPixel=\"%d\"/>", shape.channels);
    }
    add_runs(text, hyperstack, pages);
    gi_text_printf(text, "</Pixels></Image>");
}

char *gi_ome_finish(struct gi_text *text)
{
    gi_text_printf(text, "</OME>");
    return gi_text_take(text);
}
