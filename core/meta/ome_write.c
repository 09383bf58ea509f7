#include "core/meta/ome.h"

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

bool gi_ome_holds(enum gi_sample_type type)
{
    return type != GI_FLOAT16;
}

static const char *type_name(enum gi_sample_type type)
{
    return type == GI_FLOAT32   ? "float"
           : type == GI_FLOAT64 ? "double"
                                : gi_sample_traits[type].name;
}

static void add_quantity(struct gi_text *text, const char *name, const struct gi_quantity *quantity)
{
    if (quantity->value == 0)
        return;
    gi_text_printf(text, " %s=\"%s\" %sUnit=\"", name, gi_number_label(quantity->value).chars,
                   name);
    gi_text_add_unit(text, quantity->unit, GI_OME);
    gi_text_add(text, "\"", 1);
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
    add_quantity(text, "PhysicalSizeX", &hyperstack->pixel_width);
    add_quantity(text, "PhysicalSizeY", &hyperstack->pixel_height);
    add_quantity(text, "PhysicalSizeZ", &hyperstack->z_spacing);
    add_quantity(text, "TimeIncrement", &hyperstack->interval);
    gi_text_add(text, ">", 1);
    for (int channel = 0; channel < hyperstack->lengths.channel; channel++)
        gi_text_printf(text, "<Channel ID=\"Channel:%d:%d\" SamplesPerPixel=\"%d\"/>", number,
                       channel, shape.channels);
    add_runs(text, hyperstack, pages);
    gi_text_printf(text, "</Pixels></Image>");
}

char *gi_ome_finish(struct gi_text *text)
{
    gi_text_printf(text, "</OME>");
    return gi_text_take(text);
}
