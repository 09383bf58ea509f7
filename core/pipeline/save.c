#include "core/pipeline/file_ops.h"

#include <assert.h>
#include <math.h>

#include "kernels/measure/range.h"
#include "kernels/picture/paint.h"
#include "kernels/samples/value.h"

#define AT(field) offsetof(struct gi_save_args, field)

/* Each in the order of its enum. `same` follows the types that save offers. */
static const char *const type_names[] = { "float32", "float16", "float64", "uint8", "uint16",
                                          "int16",   "uint32",  "int32",   "same",  NULL };
static const char *const compression_names[] = { "none", "deflate", "zstd", "lzw", NULL };

static const char *const range_over_names[] = { "frame", "channel", "series", NULL };
static const char *const stretch_names[] = { "linear", "sqrt", "log", "asinh", NULL };
static const char *const colormap_names[] = { "gray",  "viridis",  "magma",  "inferno",
                                              "turbo", "coolwarm", "labels", NULL };
static const char *const channel_layout_names[] = { "samples", "pages", NULL };

static void note_same_type(void *args)
{
    struct gi_save_args *save = args;
    save->has_same_type = save->type > GI_INT32;
    if (save->has_same_type)
        save->type = GI_FLOAT32;
}

static bool paints_labels(const struct gi_save_args *save)
{
    return save->has_colormap && save->colormap == GI_COLORMAP_LABELS;
}

static void imply_auto_range(void *args)
{
    struct gi_save_args *save = args;
    if (save->range.kind == GI_RANGE_ABSENT && !paints_labels(save))
        save->range = (struct gi_range){ GI_RANGE_PERCENTILES, 0, 100 };
    if (save->has_colormap && !save->has_type)
        save->type = GI_UINT8;
}

static const struct gi_param common_params[] = {
    { .name = "path",
      .type = GI_PARAM_TEMPLATE,
      .offset = AT(to.path),
      .not_hashed = true,
      .required = true,
      .help = "its ending gives the format; may hold fields, such as {stem} or {index:04}" },
    { .name = "type",
      .type = GI_PARAM_CHOICE,
      .offset = AT(type),
      .choices = type_names,
      .has_given = true,
      .given_offset = AT(has_type),
      .implies = note_same_type,
      .help =
          "by default float32 for TIFF; for PNG, uint8 with range, else same, the source's type" },
    { .name = "exact",
      .type = GI_PARAM_BOOL,
      .offset = AT(exact),
      .default_value = "false",
      .help = "a frame that is saved as it was loaded skips float32, as with type = same" },
    { .name = "range",
      .type = GI_PARAM_RANGE,
      .offset = AT(range),
      .help = "LO, HI or 1%, 99% or auto: stretches each frame over an integer type" },
    { .name = "range_over",
      .type = GI_PARAM_CHOICE,
      .offset = AT(range_over),
      .choices = range_over_names,
      .default_value = "frame",
      .has_given = true,
      .given_offset = AT(has_range_over),
      .implies = imply_auto_range,
      .help = "what auto and percentages are taken over" },
    { .name = "stretch",
      .type = GI_PARAM_CHOICE,
      .offset = AT(stretch),
      .choices = stretch_names,
      .default_value = "linear",
      .has_given = true,
      .given_offset = AT(has_stretch),
      .implies = imply_auto_range,
      .help = "the curve across the range" },
    { .name = "colormap",
      .type = GI_PARAM_CHOICE,
      .offset = AT(colormap),
      .choices = colormap_names,
      .has_given = true,
      .given_offset = AT(has_colormap),
      .implies = imply_auto_range,
      .help = "turns one channel into 8-bit colours" },
    { .name = "channels",
      .type = GI_PARAM_CHOICE,
      .offset = AT(channels),
      .choices = channel_layout_names,
      .default_value = "samples",
      .help = "keep a frame's channels together, or write them as a hyperstack's pages" },
    { .name = "nodata",
      .type = GI_PARAM_OPTIONAL,
      .offset = AT(nodata),
      .help = "the value written for NaN and tagged, or none; by default it follows the source" },
    { .name = "compression",
      .type = GI_PARAM_CHOICE,
      .offset = AT(compression),
      .choices = compression_names,
      .default_value = "none",
      .help = "all are lossless" },
    { .name = "dataset",
      .type = GI_PARAM_PATH,
      .offset = AT(dataset),
      .help = "for HDF5: the path within the file" },
    { .name = "alpha",
      .type = GI_PARAM_BOOL,
      .offset = AT(alpha),
      .has_given = true,
      .given_offset = AT(has_alpha),
      .help = "whether the last channel is tagged as alpha; by default it follows the source" },
    { .name = "replace_input",
      .type = GI_PARAM_BOOL,
      .offset = AT(replace_input),
      .not_hashed = true,
      .default_value = "false",
      .help = "allow an output to replace one of the run's inputs" },
    GI_EXPECT_PARAMS(AT(to.expect)),
};

/* The common keys, and then those of each format. */
static struct gi_param params[GI_COUNT(common_params) + 32];
static char bad_ending[256];

__attribute__((constructor)) static void gather_formats(void)
{
    struct gi_param *param = mempcpy(params, common_params, sizeof common_params);
    char *text = stpcpy(bad_ending, "path must end in one of");
    for (size_t i = 0; gi_formats[i]; i++) {
        const struct gi_format *format = gi_formats[i];
        size_t at = AT(formats) + i * sizeof(struct gi_format_keys);
        for (size_t key = 0; format->save_keys && format->save_keys[key].name; key++, param++) {
            assert(param + 1 < params + GI_COUNT(params));
            *param = format->save_keys[key];
            param->offset += at;
            param->has_given = true;
            param->given_offset = at + offsetof(struct gi_format_keys, given) + key;
        }
        if (!format->table)
            text = stpcpy(stpcpy(text, " "), format->endings[0]);
    }
}

struct gi_layout gi_save_layout(const struct gi_save_args *save)
{
    struct gi_layout layout = { .format = gi_format_of_path(save->to.path),
                                .type = save->type,
                                .compression = save->compression,
                                .dataset = save->dataset };
    for (int i = 0; gi_formats[i]; i++)
        if (gi_formats[i] == layout.format)
            layout.options = save->formats[i].options;
    if (layout.format->variant && layout.format->variant(layout.options))
        layout.format = layout.format->variant(layout.options);
    return layout;
}

static struct gi_problem check_format_keys(const struct gi_save_args *save,
                                           const struct gi_format *format)
{
    static const char misplaced[] = "this key is not for the format that the path's ending gives";
    if (save->dataset && !format->writes_datasets)
        return (struct gi_problem){ "dataset", misplaced };
    for (int i = 0; gi_formats[i]; i++)
        for (int key = 0; key < GI_FORMAT_OPTIONS_BYTES && gi_formats[i] != format; key++)
            if (save->formats[i].given[key])
                return (struct gi_problem){ gi_formats[i]->save_keys[key].name, misplaced };
    return format->check_options ? format->check_options(gi_save_layout(save).options)
                                 : (struct gi_problem){ 0 };
}

static struct gi_problem check_picture(const struct gi_save_args *save,
                                       const struct gi_format *format)
{
    if (paints_labels(save) &&
        (save->range.kind != GI_RANGE_ABSENT || save->has_stretch || save->has_range_over))
        return (struct gi_problem){ "colormap",
                                    "colormap = labels takes no range, range_over or stretch" };
    if (save->has_range_over && save->range.kind == GI_RANGE_VALUES)
        return (struct gi_problem){
            "range_over", "range_over has no effect unless range is auto or percentages"
        };
    if (save->channels == GI_CHANNELS_AS_PAGES && (save->has_colormap || save->alpha))
        return (struct gi_problem){
            "channels", "channels = pages writes grey pages, without colormap or alpha"
        };
    if (save->channels == GI_CHANNELS_AS_PAGES && !format->holds_series)
        return (struct gi_problem){ "channels",
                                    "channels = pages needs a format with pages, such as TIFF" };
    if (!save->has_colormap)
        return (struct gi_problem){ 0 };
    if (save->type != GI_UINT8)
        return (struct gi_problem){ "type", "a colormap gives uint8" };
    if (save->nodata.kind == GI_OPTIONAL_NUMBER)
        return (struct gi_problem){ "nodata",
                                    "a colormap marks NaN by transparency: write alpha = true" };
    if (format->max_channels < 3 + save->alpha || !gi_format_holds(format, GI_UINT8))
        return (struct gi_problem){ "colormap",
                                    "the format cannot hold these colours; save as PNG or TIFF" };
    return (struct gi_problem){ 0 };
}

struct gi_problem gi_save_check_type(const struct gi_save_args *save, enum gi_sample_type type)
{
    const struct gi_format *format = gi_format_of_path(save->to.path);
    struct gi_sample_traits traits = gi_sample_traits[type];
    double nodata = save->nodata.number;
    bool holds_nodata = traits.is_float
                            ? !isfinite(nodata) || fabs(nodata) <= traits.max * (1 + 0x1p-25)
                            : gi_nodata_for(nodata, type).matches;
    if (save->nodata.kind == GI_OPTIONAL_NUMBER && !holds_nodata)
        return (struct gi_problem){ "nodata", "the type cannot hold this nodata value" };
    if (save->has_type && !gi_format_holds(format, type))
        return (struct gi_problem){ "type", format->types_note };
    if (save->range.kind != GI_RANGE_ABSENT && traits.is_float && gi_format_holds(format, type))
        return (struct gi_problem){ "range",
                                    save->has_stretch
                                        ? "a stretch needs an integer type, such as type = uint8"
                                        : "range needs an integer type, such as type = uint16" };
    return (struct gi_problem){ 0 };
}

static struct gi_problem check(const void *args)
{
    const struct gi_save_args *save = args;
    const struct gi_format *format = gi_format_of_path(save->to.path);
    if (!format || format->table)
        return (struct gi_problem){ "path", bad_ending };
    if (gi_read_ending_length(save->to.path))
        return (struct gi_problem){
            "path", "gpuimg reads .gz and .fz files, but does not write them: leave that ending out"
        };
    struct gi_problem problem = check_picture(save, format);
    if (problem.cause)
        return problem;
    if (!(format->compressions >> save->compression & 1))
        return (struct gi_problem){ "compression", format->compressions_note };
    problem = save->has_same_type ? problem : gi_save_check_type(save, save->type);
    return problem.cause ? problem : check_format_keys(save, format);
}

const struct gi_op gi_op_save = {
    .name = "save",
    .summary = "Writes a frame or a series to image files, each whole or not at all.",
    .example = "[save]\npath = smooth/{stem}.tif\ncompression = zstd\n",
    .role = GI_ROLE_SAVE,
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_save_args),
    .check = check,
};
