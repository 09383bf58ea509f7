/* The contract of a frame operation: work that needs whole frames, or that gives numbers.
 *
 * It is host code, written once for every device, that launches ordinary kernels. Its result is
 * either a frame or records. Like a kernel, it never allocates or prints. */
#ifndef GI_KERNELS_FRAME_OP_H
#define GI_KERNELS_FRAME_OP_H

#include "kernels/kernel.h"

GI_BEGIN_C

enum gi_column_type {
    GI_COLUMN_REAL,
    GI_COLUMN_INTEGER,
    GI_COLUMN_CHANNEL, /* an integer; a frame of one channel shows its hyperstack's channel instead
                        */
    GI_COLUMN_TOTAL,   /* an integer that a table adds up over its frames, as a histogram does */
};

struct gi_column {
    const char *name; /* NULL keeps the column out of tables */
    enum gi_column_type type;
};

struct gi_columns {
    const struct gi_column *all;
    int count;
    bool fields_last; /* a table puts the frame's fields after these columns, not before */
};

/* The numbers that an operation gives for one frame: `count` rows, one after another. */
struct gi_records {
    double *values;
    size_t count;
    int column_count;
    bool in_scratch; /* the engine's: `values` maps a part of the scratch file */
};

/* One frame of an input or of the result. Pixels are float32, in the memory of the device. */
struct gi_image {
    struct gi_plane plane; /* channel 0 */
    size_t channel_stride;
    int channels;
    const struct gi_records *records; /* in place of pixels; in host memory */
};

/* Which frames of the first input each run gets, and what it makes of them. */
enum gi_frame_use {
    GI_EACH_FRAME,    /* one frame; the grouping is not used */
    GI_WITH_FIRST,    /* its group's first frame and then this one, or only the first */
    GI_WITH_PREVIOUS, /* the frame before it in its group and then this one, or only the first */
    GI_GROUP_TO_ONE,  /* a group in order, which gives one result */
    GI_GROUP_TO_EACH, /* a group in order, which gives a result for each member, as a volume does */
};

/* A group's frames all have one shape. Under GI_GROUP_TO_ONE and GI_GROUP_TO_EACH, and in a whole
 * input, they also lie at equal distances in memory. Records have the shape of the frame that they
 * describe. */
struct gi_frame_shapes {
    struct gi_shape in[GI_MAX_INPUTS];
    int depth[GI_MAX_INPUTS]; /* how many frames of each input there are */
    int in_count;
};

/* Hands out working memory. The planner calls `prepare` with one that only counts and gives NULL,
 * so `prepare` must not touch what it gets. The memory holds anything at first. */
struct gi_scratch {
    bool on_device;
    int threads; /* the most that `parallel` and `launch` will use */
    /* `prepare` sets it if the records are large, so that they count too. They must then come from
     * one call of `add_records`, and may go to the scratch file if they exceed this. */
    uint64_t record_bytes;
    /* A plane on the device, aligned and padded as kernels expect, that holds all of its rows. */
    struct gi_plane (*plane)(struct gi_scratch *, struct gi_size, size_t sample_bytes);
    /* Host memory, aligned for vectors, that copies fast to and from the device. */
    void *(*host)(struct gi_scratch *, size_t bytes);
    /* Must name each launch whose kernel has a `temp_size`. `launch` then provides the space. */
    void (*temp)(struct gi_scratch *, const struct gi_kernel *, const void *args, struct gi_size in,
                 int out_rows);
};

struct gi_frame_call;
typedef void gi_band_visitor(struct gi_frame_call *, const struct gi_image *band, void *context);

/* One run of an operation, and what it can ask of the engine. After a failure, or once the run is
 * interrupted, these functions do nothing and `wait` gives false. */
struct gi_frame_call {
    const void *args;
    void *work; /* as `prepare` filled it */
    struct gi_frame_shapes shapes;
    const struct gi_image *in[GI_MAX_INPUTS]; /* each has shapes.depth[i] frames */
    const struct gi_image *out;               /* one frame, or one for each member */
    bool on_device;
    int threads;
    /* Of the first input, in the unit that its file states; 0 if that is unknown. */
    double pixel_width, pixel_height;

    /* Queues a kernel. On the CPU, the rows of `out` are split among the threads, unless the call
     * has `counts`. The call and its args are read before this returns. */
    void (*launch)(struct gi_frame_call *, const struct gi_kernel *, const struct gi_call *);
    /* These queue work on all the rows that `plane` holds. Host rows lie side by side, and must
     * stay as they are until `wait`. */
    void (*clear)(struct gi_frame_call *, struct gi_plane plane, size_t row_bytes);
    void (*copy)(struct gi_frame_call *, struct gi_plane to, struct gi_plane from,
                 size_t row_bytes);
    void (*upload)(struct gi_frame_call *, struct gi_plane plane, const void *host,
                   size_t row_bytes);
    void (*download)(struct gi_frame_call *, void *host, struct gi_plane plane, size_t row_bytes);
    /* Waits for what is queued. On false, return at once: downloads hold nothing. Long operations
     * must call it every so often, so that a signal stops them. */
    bool (*wait)(struct gi_frame_call *);
    /* Runs host code for each item on up to `threads` threads, which are numbered from 0. The body
     * must not use the other functions here. */
    void (*parallel)(struct gi_frame_call *, size_t count,
                     void (*body)(void *context, size_t item, int thread), void *context);
    /* If the operation `streams`: takes the first input from top to bottom. Gives what `wait` does.
     */
    bool (*each_band)(struct gi_frame_call *, gi_band_visitor *, void *context);

    /* Appends zeroed rows to the records of a result, which is 0 unless there is one for each
     * member. They stay where they are until the next call. NULL is a failure, which only rows
     * beyond `record_bytes` can meet. */
    double *(*add_records)(struct gi_frame_call *, int result, size_t count);
    /* Fails this frame with exit code 3. The engine adds the step and the frame's name. */
    void (*fail)(struct gi_frame_call *, const char *cause);
    /* Gives one warning for the whole run, with a count and the first frame. `cause` is static. */
    void (*warn)(struct gi_frame_call *, const char *cause);
};

struct gi_frame_op {
    const char *name;
    enum gi_frame_use use;
    /* Bit i: every run gets all the frames of input i, as of a 3D PSF. Other inputs after the first
     * pair with the results as usual, but may have any shape. */
    unsigned whole_inputs;
    /* Its results lie on the pixel grid of a reference, and so take that one's coordinates. The
     * reference is the group's first frame, or under GI_EACH_FRAME the second input. */
    bool aligns;
    /* If set, the first input may not hold several channels of a hyperstack. It says what to do. */
    const char *one_channel_advice;
    /* If set, a warning for a second input that has several slices of one file. */
    const char *slices_warning;

    /* For an operation that gives records; NULL if it gives frames. */
    struct gi_columns (*columns)(const void *args);
    /* For one that takes each frame by `each_band`, so that the input is never held whole: how
     * often it goes through the frame. Its other inputs are records. NULL otherwise. */
    int (*streams)(const void *args);

    /* `out` comes as the first input's shape. Returns NULL, or why the inputs do not fit. May be
     * NULL. */
    const char *(*shape)(const void *args, const struct gi_frame_shapes *, struct gi_shape *out);
    bool (*keeps_units)(const void *args); /* as in struct gi_kernel */
    /* Rough nanoseconds for each sample of the first input on one core. NULL means next to none. */
    double (*cost)(const void *args);

    /* Takes all the working memory, and notes it in `work`, which is zeroed. May be NULL. */
    size_t work_size;
    void (*prepare)(const void *args, const struct gi_frame_shapes *, struct gi_scratch *,
                    void *work);
    void (*run)(struct gi_frame_call *);
};

static inline bool gi_frame_op_holds_frames(const struct gi_frame_op *op)
{
    return !op->streams || !op->columns;
}

/* One channel pairs with every channel. */
static inline struct gi_plane gi_image_plane(const struct gi_image *image, int channel)
{
    struct gi_plane plane = image->plane;
    if (image->channels > 1)
        plane.data = (char *)plane.data + (size_t)channel * image->channel_stride;
    return plane;
}

static inline const double *gi_record(const struct gi_records *records, size_t row)
{
    return records->values + row * (size_t)records->column_count;
}

GI_END_C

#endif
