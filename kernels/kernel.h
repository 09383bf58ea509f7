/* The contract of a kernel: one primitive that turns rows of its inputs into rows of its output.
 *
 * A kernel has a scalar reference, which is its specification, a vector source compiled once for
 * each level, and a CUDA launcher. All give the same bits, except that any NaN may stand for any
 * other. None allocates, prints or fails. */
#ifndef GI_KERNELS_KERNEL_H
#define GI_KERNELS_KERNEL_H

#include "kernels/affine.h"

GI_BEGIN_C

enum {
    GI_MAX_INPUTS = 8,
    GI_MAX_WEIGHTS_SIDE = 1023, /* of weights that a user gives */
    GI_HOST_ALIGN = 64,         /* the widest vector */
    GI_DEVICE_ALIGN = 512,      /* a texture's base */
};

/* Some rows of one channel of a frame: float32, or float64 where the kernel says `wide`.
 *
 * On the host an input row need not be aligned, and GI_HOST_ALIGN bytes past its end may be read.
 * On a device, rows and the pitch are multiples of GI_DEVICE_ALIGN. On both, an output row is
 * aligned and may be written up to the next multiple of GI_HOST_ALIGN. Padding holds anything. */
struct gi_plane {
    void *data;          /* the row `rows.first` */
    size_t pitch;        /* bytes from one row to the next */
    int width, height;   /* of the whole frame */
    struct gi_rows rows; /* held here; under GI_ACCESS_CYCLIC they may run off the frame */
    uint64_t texture;    /* pitch-2D, 16-byte texels, row 0 at `data`; 0 means read global memory */
};

/* One launch, for one channel: compute exactly the rows that `out` holds. An input may hold more
 * rows than the kernel asked for. `out` and `temp` never overlap an input. */
struct gi_call {
    const void *args;
    struct gi_plane in[GI_MAX_INPUTS];
    int in_count;
    int first_column; /* see `columns`: where in[0] starts, whose width is then what it holds */
    struct gi_plane out;
    struct gi_plane temp; /* float32 working space of the size that `temp_size` asked for */
    /* A kernel that gathers has `depth` frames in in[0], each `frame_rows` rows below the last. */
    int depth, frame_rows;
    int channel;
    int64_t index;    /* the frame's position in its series */
    uint64_t *counts; /* totals to add to, for kernels that count; device memory under CUDA */
    bool *is_finite;  /* if given, a host kernel that sees for free that `out` is may set it */
    void *stream;     /* the cudaStream_t to queue on; the back end checks for launch errors */
};

typedef void gi_kernel_fn(const struct gi_call *call);

enum gi_simd_level { GI_SIMD_SCALAR, GI_SIMD_BASE, GI_SIMD_AVX2, GI_SIMD_AVX512, GI_SIMD_LEVELS };

/* How the rows that a kernel needs move as its output moves down the frame. */
enum gi_access {
    GI_ACCESS_FORWARD,  /* inside the frame, and never back up */
    GI_ACCESS_BACKWARD, /* inside the frame, and never back down */
    GI_ACCESS_ACROSS,   /* every row, maybe too many for a texture; `columns` move instead */
    GI_ACCESS_CYCLIC,   /* anywhere, even off the frame: row y stands for y modulo the height */
};

struct gi_kernel {
    const char *name;
    unsigned f64_inputs; /* bit i: input i is float64 */
    bool f64_output;
    /* A fold's state may have several numbers for a pixel: see gi_component_start. 0 means one. */
    int in_components, out_components; /* of in[0], and of the output */
    bool takes_weights; /* its last input is weights: always held whole, and not paired by size */
    bool reads_samples; /* its input is a file's rows, unaligned, so it never gets a texture */

    /* The output's size. NULL keeps the input's. Returns NULL, or why the input does not fit. */
    const char *(*size)(const void *args, struct gi_size in, struct gi_size *out);
    /* From the output's pixel coordinates to the input's, which keeps georeferencing and pixel size
     * true. NULL means that nothing moves. */
    struct gi_affine (*to_input)(const void *args, struct gi_size in);
    /* Whether each channel still measures what it did, on the same scale, as after a mean but not
     * after a sum. NULL means no. */
    bool (*keeps_units)(const void *args);
    /* The input rows that the output rows need. NULL means the same rows. */
    struct gi_rows (*rows)(const void *args, struct gi_size in, struct gi_rows out);
    /* The columns of its one float32 input that they need; it may be given more. They depend on
     * `out` only under GI_ACCESS_ACROSS. NULL means all. */
    struct gi_span (*columns)(const void *args, struct gi_size in, struct gi_rows out);
    /* Which of the `in` channels of all its inputs, laid end to end, the output has. Each launch
     * then has that one channel as its only input. Returns NULL, or why the inputs do not fit.
     * NULL means that channels pair. */
    const char *(*channels)(const void *args, int in, struct gi_span *out);
    /* NULL means GI_ACCESS_FORWARD. */
    enum gi_access (*access)(const void *args);
    /* Working space for `out_rows` rows, in floats by rows; it never shrinks as they grow. NULL
     * means none. The reference and every vector level share the host's answer. For a kernel that
     * gathers, the height of `in` is the depth. */
    struct gi_size (*temp_size)(const void *args, struct gi_size in, int out_rows, bool on_device);
    /* Rough nanoseconds for one sample on one core, to choose a device. NULL means next to none. */
    double (*cost)(const void *args);

    gi_kernel_fn *cpu[GI_SIMD_LEVELS]; /* GI_CPU_PATHS(name) */
    gi_kernel_fn *cuda;                /* GI_CUDA_PATH(name) */
};

/* A kernel `name` defines name_reference, GI_SIMD_NAME(name) in a *_simd.c file, and name_cuda. */
#define GI_DECLARE_PATHS(name) \
    gi_kernel_fn name##_reference, name##_base, name##_avx2, name##_avx512, name##_cuda

#ifdef __x86_64__
#define GI_CPU_PATHS(name)                                        \
    {                                                             \
        name##_reference, name##_base, name##_avx2, name##_avx512 \
    }
#else
#define GI_CPU_PATHS(name)            \
    {                                 \
        name##_reference, name##_base \
    }
#endif

#if GI_WITH_CUDA
#define GI_CUDA_PATH(name) name##_cuda
#else
#define GI_CUDA_PATH(name) NULL
#endif

static inline enum gi_access gi_kernel_access(const struct gi_kernel *kernel, const void *args)
{
    return kernel && kernel->access ? kernel->access(args) : GI_ACCESS_FORWARD;
}

/* For `keeps_units`. */
static inline bool gi_always(const void *args)
{
    (void)args;
    return true;
}

/* `kernel` may be NULL. */
static inline bool gi_is_weights_input(const struct gi_kernel *kernel, int input, int in_count)
{
    return kernel && kernel->takes_weights && input == in_count - 1;
}

/* Row y of the frame, which the plane must hold. */
GI_SHARED void *gi_plane_row(const struct gi_plane *plane, int y)
{
    return (char *)plane->data + (size_t)(y - plane->rows.first) * plane->pitch;
}

GI_SHARED const float *gi_gathered_row(const struct gi_call *call, int frame, int y)
{
    return (const float *)gi_plane_row(&call->in[0], y + frame * call->frame_rows);
}

/* An odd distance spreads the frames over the cache's sets. */
static inline int gi_gathered_rows(int rows)
{
    return rows | 1;
}

/* Layers lie side by side in a row, each aligned. This is where one starts, in samples. */
GI_SHARED int gi_component_start(int width, int component)
{
    return GI_ROUND_UP(width, GI_HOST_ALIGN / (int)sizeof(float)) * component;
}

static inline int gi_row_samples(int width, int components)
{
    return width + gi_component_start(width, GI_MAX(components, 1) - 1);
}

GI_END_C

#endif
