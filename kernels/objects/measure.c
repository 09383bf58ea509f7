/* The frame operation of `measure`: from a label image to a record for each object. */
#include "kernels/objects/object_record.h"

enum {
    BATCH_RUNS = 1 << 15,
    LABEL_WORDS = GI_MAX_LABEL / 32,
    WORDS_BETWEEN_WAITS = 256,
    /* The plan allows for this many objects. Allowing for one in each pixel would leave no memory
     * for other threads, so the engine finds room for any more when they turn up. */
    PIXELS_PER_OBJECT = 64,
};

/* Memory on the device, and its copy on the host. */
struct mirrored {
    struct gi_plane plane;
    void *host;
};

struct work {
    struct gi_plane runs;
    struct gi_run_header *headers;
    struct mirrored label_set;
    uint32_t *labels_before; /* for each word of the set */
    size_t batch_runs;
    struct mirrored lists[GI_MAX_INPUTS]; /* of a batch of runs: their shapes, then their moments */
};

static struct gi_columns columns(const void *args)
{
    const struct gi_object_table *table = args;
    return (struct gi_columns){ .all = table->columns,
                                .count = GI_SHAPE_COLUMNS + GI_HIDDEN_COLUMNS +
                                         GI_VALUE_COLUMNS * table->value_count };
}

static const char *shape(const void *args, const struct gi_frame_shapes *shapes,
                         struct gi_shape *out)
{
    (void)args;
    for (int i = 0; i < shapes->in_count; i++) {
        if (shapes->in[i].channels > 1)
            return "the labels and each of values must have one channel; the op channel picks one";
        if (shapes->in[i].width != out->width || shapes->in[i].height != out->height)
            return "each of values must have the size of the labels";
    }
    return gi_check_objects_size(*out);
}

static double cost(const void *args)
{
    return 0.8 + 0.6 * ((const struct gi_object_table *)args)->value_count;
}

static size_t entry_bytes(int input)
{
    return input ? sizeof(struct gi_moments) : sizeof(struct gi_run_shape);
}

static struct mirrored take_mirrored(struct gi_scratch *scratch, size_t bytes)
{
    struct gi_plane plane = scratch->plane(scratch, (struct gi_size){ (int)bytes, 1 }, 1);
    return (struct mirrored){ plane,
                              scratch->on_device ? scratch->host(scratch, bytes) : plane.data };
}

static void download(struct gi_frame_call *frame, const struct mirrored *memory, size_t bytes)
{
    if (frame->on_device)
        frame->download(frame, memory->host, memory->plane, bytes);
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *memory)
{
    struct work *work = memory;
    size_t width = (size_t)shapes->in[0].width, height = (size_t)shapes->in[0].height;
    scratch->record_bytes =
        GI_DIV_UP(width * height, PIXELS_PER_OBJECT) * (size_t)columns(args).count * sizeof(double);
    work->runs = gi_take_runs(scratch, shapes->in[0], GI_RUNS_OF_LABELS);
    work->headers = scratch->host(scratch, height * sizeof *work->headers);
    work->label_set = take_mirrored(scratch, sizeof(struct gi_label_set));
    work->labels_before = scratch->host(scratch, LABEL_WORDS * sizeof *work->labels_before);
    work->batch_runs = GI_MAX(width, GI_MIN(width * height, BATCH_RUNS));
    for (int i = 0; i < shapes->in_count; i++)
        work->lists[i] = take_mirrored(scratch, work->batch_runs * entry_bytes(i));
}

/* Finds the runs and the labels in use, and gives the number of words of the set that hold any. */
static bool find_labels(struct gi_frame_call *frame, size_t *words)
{
    const struct work *work = frame->work;
    const struct gi_plane labels = frame->in[0]->plane;
    const enum gi_run_kind kind = GI_RUNS_OF_LABELS;
    frame->clear(frame, work->label_set.plane, sizeof(struct gi_label_set));
    GI_LAUNCH_ROWS(frame, &gi_find_runs_kernel, &kind, labels.rows, work->runs, labels);
    GI_LAUNCH_ROWS(frame, &gi_collect_labels_kernel, NULL, labels.rows, work->runs,
                   work->label_set.plane);
    GI_LAUNCH_ROWS(frame, &gi_sum_rows_kernel, NULL, gi_first_rows(1), work->runs);
    frame->download(frame, work->headers, work->runs, sizeof *work->headers);
    if (!frame->wait(frame))
        return false;
    uint32_t top_label = 0;
    for (int y = 0; y < labels.height; y++)
        top_label = GI_MAX(top_label, work->headers[y].top_label);
    *words = GI_DIV_UP(top_label, 32);
    download(frame, &work->label_set, offsetof(struct gi_label_set, used) + *words * 4);
    if (!frame->wait(frame))
        return false;
    if (!((const struct gi_label_set *)work->label_set.host)->has_bad_value)
        return true;
    frame->fail(frame, "it is no label image: labels are whole numbers from 1 to 16,777,216, and "
                       "the background is 0 or NaN");
    return false;
}

/* Measures as many rows from `top` as the lists hold. Gives the row after them. */
static int measure_batch(struct gi_frame_call *frame, int top)
{
    const struct work *work = frame->work;
    uint32_t first_listed = work->headers[top].before;
    size_t runs = 0;
    int end = top;
    while (end < work->runs.height && runs + work->headers[end].items <= work->batch_runs)
        runs += work->headers[end++].items;
    for (int i = 0; runs > 0 && i < frame->shapes.in_count; i++) {
        GI_LAUNCH_ROWS(frame, i ? &gi_run_moments_kernel : &gi_run_shapes_kernel, &first_listed,
                       ((struct gi_rows){ top, end - top }), work->runs, work->lists[i].plane,
                       frame->in[i]->plane);
        download(frame, &work->lists[i], runs * entry_bytes(i));
    }
    return end;
}

static void merge_batch(const struct gi_frame_call *frame, int top, int end, double *records)
{
    const struct work *work = frame->work;
    const uint32_t *used = ((const struct gi_label_set *)work->label_set.host)->used;
    const struct gi_run_shape *shapes = work->lists[0].host;
    size_t column_count = (size_t)columns(frame->args).count, run = 0;
    for (int y = top; y < end; y++) {
        for (size_t row_end = run + work->headers[y].items; run < row_end; run++) {
            uint32_t bit = (uint32_t)shapes[run].label - 1;
            size_t rank = work->labels_before[bit / 32] +
                          (size_t)__builtin_popcount(used[bit / 32] & ((1u << bit % 32) - 1));
            struct gi_object_totals *totals = (void *)(records + rank * column_count);
            gi_add_run(totals, &shapes[run], y);
            for (int i = 1; i < frame->shapes.in_count; i++)
                gi_moments_merge(&totals->values[i - 1],
                                 (const struct gi_moments *)work->lists[i].host + run);
        }
    }
}

static void finish_records(struct gi_frame_call *frame, size_t words, double *records)
{
    const struct gi_object_table *table = frame->args;
    const struct work *work = frame->work;
    const uint32_t *used = ((const struct gi_label_set *)work->label_set.host)->used;
    struct gi_length_units pixel = table->physical
                                       ? gi_length_units_of(frame->pixel_width, frame->pixel_height)
                                       : gi_length_units_of(1, 1);
    for (size_t i = 0; i < words; i++) {
        if (i % WORDS_BETWEEN_WAITS == 0 && !frame->wait(frame))
            return;
        for (uint32_t left = used[i]; left; left &= left - 1) {
            gi_finish_record(records, (int)i * 32 + __builtin_ctz(left) + 1, table->value_count,
                             &pixel);
            records += columns(table).count;
        }
    }
    frame->wait(frame);
}

static void run(struct gi_frame_call *frame)
{
    const struct gi_object_table *table = frame->args;
    const struct work *work = frame->work;
    if (table->physical && !(frame->pixel_width > 0 && frame->pixel_height > 0)) {
        frame->fail(frame, "units = physical needs a pixel size, and the labels' file states none");
        return;
    }
    size_t words;
    if (!find_labels(frame, &words))
        return;
    const uint32_t *used = ((const struct gi_label_set *)work->label_set.host)->used;
    uint32_t objects = 0;
    for (size_t i = 0; i < words; i++) {
        work->labels_before[i] = objects;
        objects += (uint32_t)__builtin_popcount(used[i]);
    }
    double *records = frame->add_records(frame, 0, objects);
    for (int top = 0, end; top < work->runs.height; top = end) {
        end = measure_batch(frame, top);
        if (!frame->wait(frame))
            return;
        merge_batch(frame, top, end, records);
    }
    finish_records(frame, words, records);
}

const struct gi_frame_op gi_measure_op = {
    .name = "measure",
    .columns = columns,
    .shape = shape,
    .cost = cost,
    .work_size = sizeof(struct work),
    .prepare = prepare,
    .run = run,
};
