#include "core/pipeline/file_ops.h"

#define AT(field) offsetof(struct gi_load_args, field)

static const char *const mask_names[] = { "ignore", "apply", NULL };

static const struct gi_param params[] = {
    { .name = "path",
      .type = GI_PARAM_PATH,
      .offset = AT(path),
      .not_hashed = true,
      .help = "a file, a folder, or a pattern with * ? [] **" },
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
    { 0 },
};

static struct gi_problem check(const void *args)
{
    const struct gi_load_args *load = args;
    if (!load->path && !load->list)
        return (struct gi_problem){ NULL, "load needs path or list" };
    if (load->path && load->list)
        return (struct gi_problem){ "list", "load takes path or list, not both" };
    return (struct gi_problem){ 0 };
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
