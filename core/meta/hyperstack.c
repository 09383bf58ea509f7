#include "core/meta/hyperstack.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

struct gi_axes gi_hyperstack_place(const struct gi_hyperstack *hyperstack, int number)
{
    struct gi_axes lengths = hyperstack->lengths, place = GI_NO_AXES;
    for (const char *letter = hyperstack->order; *letter; letter++) {
        int length = *gi_axis(&lengths, *letter);
        if (length > 1)
            *gi_axis(&place, *letter) = number % length;
        number /= length;
    }
    return place;
}

int gi_hyperstack_plane(const struct gi_hyperstack *hyperstack, struct gi_axes place)
{
    struct gi_axes lengths = hyperstack->lengths;
    int number = 0, stride = 1;
    for (const char *letter = hyperstack->order; *letter; letter++) {
        number += stride * GI_MAX(*gi_axis(&place, *letter), 0);
        stride *= *gi_axis(&lengths, *letter);
    }
    return number;
}

int gi_hyperstack_plane_count(const struct gi_hyperstack *hyperstack)
{
    double count =
        (double)hyperstack->lengths.channel * hyperstack->lengths.z * hyperstack->lengths.t;
    return count <= INT_MAX ? (int)count : 0;
}

char *gi_hyperstack_channel_name(const struct gi_hyperstack *hyperstack, int channel)
{
    const char *line = hyperstack->channel_names;
    for (; line && *line && channel > 0; channel--)
        line = strchr(line, '\n') + 1;
    size_t length = line ? strcspn(line, "\n") : 0;
    return length > 0 ? gi_copy_part(line, length) : NULL;
}

/* The length of a step of (x, y) pixels. */
static struct gi_quantity step_length(const struct gi_hyperstack *hyperstack, double x, double y)
{
    return gi_quantity_of(
        hypot(x * hyperstack->pixel_width.value, y * hyperstack->pixel_height.value),
        fabs(x) > fabs(y) ? hyperstack->pixel_width.unit : hyperstack->pixel_height.unit);
}

bool gi_hyperstack_move(struct gi_hyperstack *hyperstack, struct gi_affine map)
{
    struct gi_quantity width = step_length(hyperstack, map.xx, map.yx);
    hyperstack->pixel_height = step_length(hyperstack, map.xy, map.yy);
    hyperstack->pixel_width = width;
    if (hyperstack->origin.x == 0 && hyperstack->origin.y == 0)
        return true;
    bool upright = gi_affine_is_upright(map);
    hyperstack->origin =
        upright ? gi_affine_apply(gi_affine_invert(map), hyperstack->origin.x, hyperstack->origin.y)
                : (struct gi_point){ 0, 0 };
    return upright;
}

struct gi_quantity gi_quantity_of(double value, const char *unit)
{
    struct gi_quantity quantity = { 0 };
    if (!isfinite(value) || value == 0 || strlen(unit) >= sizeof quantity.unit)
        return quantity;
    for (const char *at = unit; *at; at += gi_utf8_length(at))
        if ((unsigned char)*at < ' ' || gi_utf8_length(at) == 0 || gi_utf8_length(at) > 3)
            return quantity;
    quantity.value = value;
    snprintf(quantity.unit, sizeof quantity.unit, "%s", unit);
    return quantity;
}

double gi_quantity_metres(const struct gi_quantity *quantity)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {
        { "pm", 1e-12 },     { "\u00c5", 1e-10 }, { "nm", 1e-9 },     { "um", 1e-6 },
        { "\u00b5m", 1e-6 }, { "\u03bcm", 1e-6 }, { "micron", 1e-6 }, { "microns", 1e-6 },
        { "mm", 1e-3 },      { "cm", 1e-2 },      { "m", 1 },         { "meter", 1 },
        { "km", 1e3 },       { "in", 0.0254 },    { "inch", 0.0254 },
    };
    for (size_t i = 0; i < GI_COUNT(units); i++)
        if (strcmp(quantity->unit, units[i].name) == 0)
            return quantity->value * units[i].metres;
    return 0;
}

bool gi_quantities_agree(const struct gi_quantity *a, const struct gi_quantity *b)
{
    double first = gi_quantity_metres(a), second = gi_quantity_metres(b);
    if (first == 0 || second == 0) {
        if (strcmp(a->unit, b->unit) != 0)
            return false;
        first = a->value;
        second = b->value;
    }
    /* ImageJ rounds a resolution to six decimals. */
    return fabs(first - second) <= 1e-5 * fabs(second);
}
