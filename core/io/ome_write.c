#include "core/io/ome.h"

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

static void add_runs(struct gi_text *text, const struct gi_stack *stack, const int *pages)
{
    int count = gi_stack_plane_count(stack);
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && pages[end] == pages[end - 1] + 1)
            end++;
        struct gi_axes place = gi_stack_place(stack, first);
        gi_text_printf(
            text,
            "<TiffData IFD=\"%d\" FirstC=\"%d\" FirstZ=\"%d\" FirstT=\"%d\" PlaneCount=\"%d\"/>",
            pages[first], GI_MAX(place.channel, 0), GI_MAX(place.z, 0), GI_MAX(place.t, 0),
            end - first);
    }
}

void gi_ome_add_image(struct gi_text *text, int number, const struct gi_stack *stack,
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
        number, number, stack->order, type_name(type), shape.width, shape.height,
        (intmax_t)stack->lengths.channel * shape.channels, stack->lengths.z, stack->lengths.t,
        shape.channels > 1 ? " Interleaved=\"true\"" : "");
    add_quantity(text, "PhysicalSizeX", &stack->pixel_width);
    add_quantity(text, "PhysicalSizeY", &stack->pixel_height);
    add_quantity(text, "PhysicalSizeZ", &stack->z_spacing);
    add_quantity(text, "TimeIncrement", &stack->interval);
    gi_text_add(text, ">", 1);
    for (int channel = 0; channel < stack->lengths.channel; channel++)
        gi_text_printf(text, "<Channel ID=\"Channel:%d:%d\" SamplesPerPixel=\"%d\"/>", number,
                       channel, shape.channels);
    add_runs(text, stack, pages);
    gi_text_printf(text, "</Pixels></Image>");
}

char *gi_ome_finish(struct gi_text *text)
{
    gi_text_printf(text, "</OME>");
    return gi_text_take(text);
}
