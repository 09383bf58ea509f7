/* The "multiscales" and "omero" of OME-Zarr 0.1 to 0.5. */
#include <ctype.h>
#include <math.h>

#include "core/base/json.h"
#include "core/formats/zarr/metadata.h"

/* OME-Zarr's names beside OME-XML's symbols. */
static const struct {
    const char *name, *symbol;
} units[] = {
    { "micrometer", "\u00b5m" },
    { "nanometer", "nm" },
    { "millimeter", "mm" },
    { "centimeter", "cm" },
    { "meter", "m" },
    { "kilometer", "km" },
    { "picometer", "pm" },
    { "angstrom", "\u00c5" },
    { "inch", "in" },
    { "second", "s" },
    { "second", "sec" },
    { "millisecond", "ms" },
    { "millisecond", "msec" },
    { "microsecond", "\u00b5s" },
    { "nanosecond", "ns" },
    { "minute", "min" },
    { "hour", "h" },
    { "hour", "hr" },
    { "day", "d" },
};

/* Version 0.5 moved its attributes into "ome". */
static struct json_object *ome_member(struct json_object *attributes, const char *key)
{
    struct json_object *ome = gi_zarr_member(attributes, "ome");
    return gi_zarr_member(ome ? ome : attributes, key);
}

struct json_object *gi_ome_zarr_image(struct json_object *attributes)
{
    return gi_zarr_item(ome_member(attributes, "multiscales"), 0);
}

char *gi_ome_zarr_channel_names(struct json_object *attributes)
{
    struct json_object *channels = gi_zarr_member(ome_member(attributes, "omero"), "channels");
    struct gi_text lines = { 0 };
    for (size_t i = 0; i < gi_zarr_count(channels); i++) {
        gi_text_add_printable(&lines, gi_zarr_text(gi_zarr_item(channels, i), "label"));
        gi_text_add_string(&lines, "\n");
    }
    return gi_text_take(&lines);
}

const char *gi_ome_zarr_level(struct json_object *image, size_t level)
{
    struct json_object *dataset = gi_zarr_item(gi_zarr_member(image, "datasets"), level);
    return dataset ? gi_zarr_text(dataset, "path") : NULL;
}

static void transform(struct json_object *owner, size_t axis, double *step, double *start)
{
    struct json_object *list = gi_zarr_member(owner, "coordinateTransformations");
    for (size_t i = 0; i < gi_zarr_count(list); i++) {
        struct json_object *scale =
            gi_zarr_item(gi_zarr_member(gi_zarr_item(list, i), "scale"), axis);
        struct json_object *shift =
            gi_zarr_item(gi_zarr_member(gi_zarr_item(list, i), "translation"), axis);
        double factor = scale ? json_object_get_double(scale) : 1;
        *step *= factor;
        *start = *start * factor + json_object_get_double(shift);
    }
}

void gi_ome_zarr_axes(struct json_object *image, size_t level, int rank, struct gi_array_axis *axes)
{
    struct json_object *list = gi_zarr_member(image, "axes");
    for (int i = 0; i < rank && !list && rank == 5; i++)
        axes[i].letter = "TCZYX"[i]; /* before 0.3 */
    for (size_t i = 0; i < (size_t)rank && gi_zarr_count(list) == (size_t)rank; i++) {
        struct json_object *axis = gi_zarr_item(list, i);
        const char *type = gi_zarr_text(axis, "type"), *unit = gi_zarr_text(axis, "unit");
        bool is_typed = strcmp(type, "time") == 0 || strcmp(type, "channel") == 0;
        axes[i].letter = gi_axis_letter(
            is_typed
                ? type
                : gi_zarr_text(axis, json_object_is_type(axis, json_type_object) ? "name" : NULL));
        double step = 1, start = 0;
        transform(gi_zarr_item(gi_zarr_member(image, "datasets"), level), i, &step, &start);
        transform(image, i, &step, &start);
        for (size_t known = GI_COUNT(units); known-- > 0;)
            if (strcmp(unit, units[known].name) == 0 || strcmp(unit, units[known].symbol) == 0)
                axes[i].step = gi_quantity_of(step, units[known].symbol);
        axes[i].start = isfinite(start) ? start : 0;
    }
}

/* NULL if OME-Zarr has no name for it. */
static const char *unit_name(const struct gi_quantity *step)
{
    struct gi_quantity own = gi_quantity_of(1, step->unit);
    for (size_t i = 0; i < GI_COUNT(units) && step->value != 0; i++) {
        struct gi_quantity known = gi_quantity_of(1, units[i].symbol);
        if (gi_quantities_agree(&own, &known))
            return units[i].name;
    }
    return NULL;
}

static void add_transform(struct gi_json *json, const char *type, const double *values, int rank)
{
    gi_json_object(json, NULL);
    gi_json_string(json, "type", type);
    gi_json_array(json, type);
    for (int i = 0; i < rank; i++)
        gi_json_number(json, NULL, values[i]);
    gi_json_close(json);
    gi_json_close(json);
}

static void add_level(struct gi_json *json, const struct gi_array_output *output, int level)
{
    double steps[GI_COUNT(output->axes)], starts[GI_COUNT(output->axes)];
    bool is_shifted = false;
    for (int i = 0; i < output->rank; i++) {
        double step = output->axes[i].step.value != 0 ? output->axes[i].step.value : 1;
        steps[i] = i >= output->rank - 2 ? ldexp(step, level) : step;
        starts[i] = output->axes[i].start + (steps[i] - step) / 2;
        is_shifted |= starts[i] != 0;
    }
    gi_json_object(json, NULL);
    gi_json_string(json, "path", gi_number_label(level).chars);
    gi_json_array(json, "coordinateTransformations");
    add_transform(json, "scale", steps, output->rank);
    if (is_shifted)
        add_transform(json, "translation", starts, output->rank);
    gi_json_close(json);
    gi_json_close(json);
}

void gi_ome_zarr_describe(struct gi_json *json, const struct gi_array_output *output, int levels,
                          int version)
{
    gi_json_array(json, "multiscales");
    gi_json_object(json, NULL);
    if (version == 2)
        gi_json_string(json, "version", "0.4");
    gi_json_array(json, "axes");
    for (const struct gi_array_axis *axis = output->axes; axis < output->axes + output->rank;
         axis++) {
        gi_json_object(json, NULL);
        gi_json_string(json, "name", (char[]){ (char)tolower(axis->letter), '\0' });
        gi_json_string(json, "type",
                       axis->letter == 'T'   ? "time"
                       : axis->letter == 'C' ? "channel"
                                             : "space");
        if (unit_name(&axis->step))
            gi_json_string(json, "unit", unit_name(&axis->step));
        gi_json_close(json);
    }
    gi_json_close(json);
    gi_json_array(json, "datasets");
    for (int level = 0; level < levels; level++)
        add_level(json, output, level);
    gi_json_close(json);
    gi_json_close(json);
    gi_json_close(json);
}

/* A name cannot come without a colour and a display range, so those are the neutral ones. */
void gi_ome_zarr_name_channels(struct gi_json *json, const char *names, enum gi_sample_type type)
{
    const struct gi_sample_traits *traits = &gi_sample_traits[type];
    double low = traits->is_float ? 0 : traits->min, high = traits->is_float ? 1 : traits->max;
    gi_json_object(json, "omero");
    gi_json_array(json, "channels");
    for (const char *line = names; *line; line = strchr(line, '\n') + 1) {
        char *name = gi_copy_part(line, strcspn(line, "\n"));
        gi_json_object(json, NULL);
        gi_json_string(json, "label", name);
        gi_json_string(json, "color", "FFFFFF");
        gi_json_object(json, "window");
        gi_json_number(json, "min", low);
        gi_json_number(json, "max", high);
        gi_json_number(json, "start", low);
        gi_json_number(json, "end", high);
        gi_json_close(json);
        gi_json_close(json);
        free(name);
    }
    gi_json_close(json);
    gi_json_close(json);
}
