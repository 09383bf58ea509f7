#include "core/meta/resolution.h"

#include <math.h>

/* By continued fractions, which find 20/13 in 1/0.65. */
struct gi_ratio gi_ratio_near(double value)
{
    double numerators[2] = { 0, 1 }, denominators[2] = { 1, 0 }, rest = value;
    while (!(fabs(numerators[1] / denominators[1] - value) <= 1e-15 * value)) {
        double whole = floor(rest);
        double numerator = whole * numerators[1] + numerators[0];
        double denominator = whole * denominators[1] + denominators[0];
        if (!(numerator <= UINT32_MAX && denominator <= UINT32_MAX))
            break;
        numerators[0] = numerators[1];
        denominators[0] = denominators[1];
        numerators[1] = numerator;
        denominators[1] = denominator;
        rest = 1 / (rest - whole);
    }
    if (!(fabs(numerators[1] / denominators[1] - value) <= 1e-6 * value) || isinf(value))
        return (struct gi_ratio){ 0, 1 };
    return (struct gi_ratio){ (uint32_t)numerators[1], (uint32_t)denominators[1] };
}

struct gi_resolution gi_resolution_of(struct gi_ratio x, struct gi_ratio y, unsigned unit)
{
    bool is_valid = x.numerator && x.denominator && y.numerator && y.denominator &&
                    unit >= GI_PER_ANY_UNIT && unit <= GI_PER_CENTIMETRE;
    bool is_filler =
        unit == GI_PER_ANY_UNIT && x.numerator == x.denominator && y.numerator == y.denominator;
    return is_valid && !is_filler ? (struct gi_resolution){ x, y, unit }
                                  : (struct gi_resolution){ 0 };
}

/* Steps of (x, y) pixels for each unit. */
static struct gi_ratio steps_per_unit(struct gi_resolution resolution, double x, double y)
{
    if (fabs(x) + fabs(y) == 1 && x * y == 0)
        return x != 0 ? resolution.x : resolution.y;
    return gi_ratio_near(1 /
                         hypot(x / gi_ratio_value(resolution.x), y / gi_ratio_value(resolution.y)));
}

struct gi_resolution gi_resolution_move(struct gi_resolution resolution, struct gi_affine map)
{
    if (resolution.unit == GI_NO_RESOLUTION)
        return resolution;
    return gi_resolution_of(steps_per_unit(resolution, map.xx, map.yx),
                            steps_per_unit(resolution, map.xy, map.yy), resolution.unit);
}

void gi_pixel_size(const struct gi_hyperstack *hyperstack, const struct gi_resolution *resolution,
                   struct gi_quantity size[2])
{
    static const char *const units[] = { "", "", "inch", "cm" };
    size[0] = size[1] = (struct gi_quantity){ 0 };
    if (hyperstack && hyperstack->pixel_width.value != 0) {
        size[0] = hyperstack->pixel_width;
        size[1] = hyperstack->pixel_height;
    } else if (resolution->unit != GI_NO_RESOLUTION) {
        struct gi_ratio x = resolution->x, y = resolution->y;
        size[0] = gi_quantity_of((double)x.denominator / x.numerator, units[resolution->unit]);
        size[1] = gi_quantity_of((double)y.denominator / y.numerator, units[resolution->unit]);
    }
}

char *gi_pixel_size_label(const struct gi_quantity size[2])
{
    if (size->value == 0)
        return gi_copy("unknown");
    bool one_unit = strcmp(size[0].unit, size[1].unit) == 0;
    return gi_sprintf("%.10g%s%s x %.10g%s%s", size[0].value, one_unit ? "" : " ",
                      one_unit ? "" : size[0].unit, size[1].value, *size[1].unit ? " " : "",
                      size[1].unit);
}
