#include <float.h>

#include "kernels/objects/components.h"
#include "kernels/objects/distance.h"
#include "kernels/objects/ops.h"
#include "kernels/objects/watershed.h"

struct work {
    struct gi_plane runs;
    struct gi_run_header *last_header; /* on the host */
    struct gi_strips strips;           /* these two are for `split` */
    struct gi_watershed_space watershed;
};

static const char *shape(const void *args, const struct gi_frame_shapes *shapes,
                         struct gi_shape *out)
{
    (void)args, (void)shapes;
    return gi_check_objects_size(*out);
}

static double cost(const void *args)
{
    const struct gi_label_args *keys = args;
    return 0.8 + 0.9 * keys->fill_holes + (keys->split > 0 ? 8 : 0);
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *memory)
{
    struct work *work = memory;
    struct gi_shape in = shapes->in[0];
    work->last_header = scratch->host(scratch, sizeof *work->last_header);
    if (((const struct gi_label_args *)args)->split == 0) {
        work->runs = gi_take_runs(scratch, in, GI_RUNS_OF_FOREGROUND);
        return;
    }
    work->strips = gi_take_strips(scratch, in);
    work->watershed = gi_take_watershed_space(scratch, in);
    /* The watershed borrows this plane, and a narrow frame's padding needs room there too. */
    struct gi_shape roomy = { GI_MAX(in.width, GI_DEVICE_ALIGN / 4), in.height + 1, 1 };
    work->runs = gi_take_runs(scratch, roomy, GI_RUNS_OF_ONE_VALUE);
}

static void find_runs(struct gi_frame_call *frame, enum gi_run_kind kind, struct gi_plane image)
{
    GI_LAUNCH_ROWS(frame, &gi_find_runs_kernel, &kind, image.rows,
                   ((const struct work *)frame->work)->runs, image);
}

/* `image` is read only for runs of one value. */
static void connect(struct gi_frame_call *frame, const struct gi_component_args *args,
                    struct gi_plane image, bool tally)
{
    struct gi_plane runs = ((const struct work *)frame->work)->runs;
    GI_LAUNCH_ROWS(frame, &gi_join_runs_kernel, args, image.rows, runs, image);
    if (tally)
        GI_LAUNCH_ROWS(frame, &gi_tally_runs_kernel, args, image.rows, runs);
}

static void paint(struct gi_frame_call *frame, const struct gi_component_args *args,
                  struct gi_plane out)
{
    struct gi_plane runs = ((const struct work *)frame->work)->runs;
    if (args->kind != GI_RUNS_OF_BACKGROUND) {
        GI_LAUNCH_ROWS(frame, &gi_number_objects_kernel, args, out.rows, runs);
        GI_LAUNCH_ROWS(frame, &gi_sum_rows_kernel, NULL, gi_first_rows(1), runs);
    }
    GI_LAUNCH_ROWS(frame, &gi_paint_runs_kernel, args, out.rows, runs, out);
}

/* Only a large frame can have too many, so a small one need not wait for the device. */
static bool has_few_enough_objects(struct gi_frame_call *frame, int width, int height)
{
    const struct work *work = frame->work;
    if ((int64_t)width * height <= GI_MAX_LABEL)
        return true;
    struct gi_plane last_row = gi_plane_part(work->runs, (struct gi_rows){ height - 1, 1 });
    frame->download(frame, work->last_header, last_row, sizeof *work->last_header);
    if (!frame->wait(frame))
        return false;
    if (work->last_header->before + work->last_header->items <= GI_MAX_LABEL)
        return true;
    frame->fail(frame, "it has more than 16,777,216 objects; min_area drops the small ones");
    return false;
}

static enum gi_run_kind first_runs(const struct gi_label_args *keys)
{
    return keys->fill_holes ? GI_RUNS_OF_BACKGROUND : GI_RUNS_OF_FOREGROUND;
}

/* Starts from the first runs. Meanwhile `out` serves as a mask. */
static bool label_plane(struct gi_frame_call *frame, struct gi_plane out)
{
    const struct gi_label_args *keys = frame->args;
    const struct work *work = frame->work;
    const struct gi_component_args mask = { .kind = first_runs(keys) };
    const struct gi_component_args objects = {
        .kind = keys->split > 0 ? GI_RUNS_OF_ONE_VALUE : GI_RUNS_OF_FOREGROUND,
        .diagonal = keys->diagonal,
        .drop_at_edge = keys->edge == GI_EDGE_DROP,
        .min_area = (uint32_t)keys->min_area,
        .max_area = keys->max_area ? (uint32_t)keys->max_area : UINT32_MAX,
    };
    struct gi_plane image = out;
    if (keys->fill_holes)
        connect(frame, &mask, out, true);
    if (objects.kind != mask.kind)
        paint(frame, &mask, out);
    if (keys->split > 0) {
        image = gi_plane_part(work->watershed.heights, out.rows);
        gi_find_distances(frame, &work->strips, out, image);
        if (!gi_find_basins(frame, &work->watershed, work->runs,
                            (struct gi_watershed_args){ keys->split, keys->diagonal }))
            return false;
    }
    if (objects.kind != mask.kind)
        find_runs(frame, objects.kind, image);
    connect(frame, &objects, image, keys->min_area || keys->max_area || objects.drop_at_edge);
    paint(frame, &objects, out);
    return has_few_enough_objects(frame, out.width, out.height);
}

/* The first channel becomes runs while its band is in the cache. Others wait in the result. */
static void take_band(struct gi_frame_call *frame, const struct gi_image *band, void *context)
{
    (void)context;
    find_runs(frame, first_runs(frame->args), band->plane);
    for (int channel = 1; channel < band->channels; channel++) {
        struct gi_plane place =
            gi_plane_part(gi_image_plane(frame->out, channel), band->plane.rows);
        frame->copy(frame, place, gi_image_plane(band, channel),
                    (size_t)place.width * sizeof(float));
    }
}

static void run(struct gi_frame_call *frame)
{
    bool ok = frame->each_band(frame, take_band, NULL);
    for (int channel = 0; ok && channel < frame->out->channels; channel++) {
        struct gi_plane out = gi_image_plane(frame->out, channel);
        if (channel > 0)
            find_runs(frame, first_runs(frame->args), out);
        ok = label_plane(frame, out);
    }
}

static int streams(const void *args)
{
    (void)args;
    return 1;
}

const struct gi_frame_op gi_label_op = {
    .name = "label",
    .streams = streams,
    .shape = shape,
    .cost = cost,
    .work_size = sizeof(struct work),
    .prepare = prepare,
    .run = run,
};

#define AT(field) offsetof(struct gi_label_args, field)

static const struct gi_param params[] = {
    { .name = "diagonal",
      .type = GI_PARAM_BOOL,
      .offset = AT(diagonal),
      .default_value = "true",
      .help = "pixels that touch only at a corner are connected" },
    { .name = "fill_holes",
      .type = GI_PARAM_BOOL,
      .offset = AT(fill_holes),
      .default_value = "false",
      .help = "first fill the background that does not reach the frame's edge" },
    { .name = "split",
      .type = GI_PARAM_NUMBER,
      .offset = AT(split),
      .min = 1e-6,
      .max = FLT_MAX,
      .help = "part touching objects whose centres stand this many pixels above the neck between "
              "them, in distance from the background" },
    { .name = "min_area",
      .type = GI_PARAM_INT,
      .offset = AT(min_area),
      .max = INT32_MAX,
      .help = "drop objects with fewer pixels" },
    { .name = "max_area",
      .type = GI_PARAM_INT,
      .offset = AT(max_area),
      .min = 1,
      .max = INT32_MAX,
      .help = "drop objects with more pixels" },
    { .name = "edge",
      .type = GI_PARAM_CHOICE,
      .offset = AT(edge),
      .choices = (const char *const[]){ "keep", "drop", NULL },
      .default_value = "keep",
      .help = "what becomes of objects that touch the frame's edge" },
    { 0 },
};

static struct gi_problem check(const void *args)
{
    const struct gi_label_args *keys = args;
    if (keys->max_area && keys->max_area < keys->min_area)
        return (struct gi_problem){ "max_area", "max_area is below min_area, so nothing is left" };
    return (struct gi_problem){ 0 };
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    return builder->frame_op(builder, &gi_label_op, args, in, in_count, (struct gi_grouping){ 0 });
}

const struct gi_op gi_op_label = {
    .name = "label",
    .summary = "Numbers the connected areas of non-zero pixels, from 1.",
    .example = "[label]\nfill_holes = true\nsplit = 0.5\nmin_area = 20\n",
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct gi_label_args),
    .check = check,
    .lower = lower,
};
