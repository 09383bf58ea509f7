#include "core/pipeline/file_ops.h"
#include "core/pipeline/scan.h"

#define AT(field) offsetof(struct gi_load_args, field)

static const char *const mask_names[] = { "ignore", "apply", NULL };

static const struct gi_param params[] = {
    { .name = "path",
      .type = GI_PARAM_PATH,
      .offset = AT(path),
      .not_hashed = true,
      .help = "a file, a folder, or a pattern with * ? [] ** and fields, such as {well}" },
    { .name = "also",
      .type = GI_PARAM_PATH,
      .offset = AT(also),
      .not_hashed = true,
      .help = "a file, folder or pattern that follows path in the series; may be repeated" },
    { .name = "list",
      .type = GI_PARAM_PATH,
      .offset = AT(list),
      .not_hashed = true,
      .help = "instead of path: a text file of paths, whose order is kept" },
    { .name = "dataset",
      .type = GI_PARAM_PATH,
      .offset = AT(dataset),
      .help = "an HDF5 or Zarr path, or a FITS HDU by number or name" },
    { .name = "frames",
      .type = GI_PARAM_SLICE,
      .offset = AT(frames),
      .not_hashed = true,
      .help = "START:STOP:STEP as in Python, or N for a single frame" },
    { .name = "channel",
      .type = GI_PARAM_INT,
      .offset = AT(channel),
      .max = INT32_MAX,
      .has_given = true,
      .given_offset = AT(has_channel),
      .help = "keep one channel of a colour image or a hyperstack" },
    { .name = "nodata",
      .type = GI_PARAM_OPTIONAL,
      .offset = AT(nodata),
      .help = "the value that reads as NaN, or none; by default the file's own" },
    { .name = "scaled",
      .type = GI_PARAM_BOOL,
      .offset = AT(scaled),
      .has_given = true,
      .given_offset = AT(has_scaled),
      .help = "apply the file's scale and offset; by default the stored values are used" },
    { .name = "mask",
      .type = GI_PARAM_CHOICE,
      .offset = AT(mask),
      .choices = mask_names,
      .has_given = true,
      .given_offset = AT(has_mask),
      .help = "whether pixels that the file masks read as NaN; by default not, with a warning" },
    { .name = "axes",
      .type = GI_PARAM_NAMES,
      .offset = AT(axes),
      .takes_values = true,
      .help = "the axes of each file's pages, slowest first, as in t, z=5, channel=2" },
    { .name = "fields",
      .type = GI_PARAM_NAMES,
      .offset = AT(fields),
      .takes_values = true,
      .help = "fields to read from each header: KEYWORD, or NAME=KEYWORD" },
    { 0 },
};

static struct gi_problem check_axes(const struct gi_names *axes)
{
    int without_length = 0;
    double pages = 1;
    for (int i = 0; i < axes->count; i++) {
        int64_t length = 1;
        without_length += !axes->all[i].value;
        if (axes->all[i].value && (!gi_parse_integer(axes->all[i].value, &length) || length < 1))
            return (struct gi_problem){
                "axes", "an axis' length must be a whole number from 1, as in z=5"
            };
        pages *= (double)length;
    }
    if (without_length > 1)
        return (struct gi_problem){ "axes", "only one axis may go without its length" };
    return (struct gi_problem){ "axes", pages > INT32_MAX ? "the axes have more pages than any file"
                                                          : NULL };
}

static struct gi_problem check(const void *args)
{
    const struct gi_load_args *load = args;
    if (!load->path && !load->list)
        return (struct gi_problem){ NULL, "load needs path or list" };
    if (load->path && load->list)
        return (struct gi_problem){ "list", "load takes path or list, not both" };
    if (load->also && load->list)
        return (struct gi_problem){ "also", "also goes with path, and not with list" };
    return check_axes(&load->axes);
}

const struct gi_op gi_op_load = {
    .name = "load",
    .summary = "Reads a frame or a series from image files.",
    .example = "[load]\npath = frames/*.tif\nframes = 0:100:2\n",
    .role = GI_ROLE_LOAD,
    .params = params,
    .args_size = sizeof(struct gi_load_args),
    .check = check,
};
