/* The contract of a kernel: a primitive that computes rows of one output from rows of its inputs.
 *
 * A kernel has a scalar reference, which is its specification, a SIMD source that is compiled once
 * for each vector level, and a CUDA launcher. All give the same bits, except that NaN payloads may
 * differ. Kernels never allocate, print or fail. */
#ifndef GI_KERNELS_KERNEL_H
#define GI_KERNELS_KERNEL_H

#include "kernels/affine.h"

GI_BEGIN_C

enum {
    GI_MAX_INPUTS = 8,
    GI_MAX_WEIGHTS_SIDE = 1023, /* of weights that a user gives */
    GI_HOST_ALIGN = 64,         /* the widest vector */
    GI_DEVICE_ALIGN = 512,      /* required of a texture's base address */
};

/* Consecutive rows of one channel of a frame: float32, or float64 if the kernel declares it.
 *
 * On the host an input row may be unaligned, and GI_HOST_ALIGN bytes past its end may be read. On a
 * GPU, row addresses and the pitch are multiples of GI_DEVICE_ALIGN. On both, an output row is
 * aligned and may be written up to the next multiple of GI_HOST_ALIGN. Padding is undefined. */
struct gi_plane {
    void *data;          /* the row `rows.first` */
    size_t pitch;        /* bytes from one row to the next */
    int width, height;   /* of the whole frame */
    struct gi_rows rows; /* in `data`; with GI_ACCESS_CYCLIC they may lie outside the frame */
    uint64_t texture;    /* pitch-2D, 16-byte texels, row 0 at `data`; 0 means read global memory */
};

/* One launch, for one channel: compute exactly the rows that `out` holds. An input may hold more
 * rows than the kernel asked for. `out` and `temp` never overlap an input. */
struct gi_call {
    const void *args;
    struct gi_plane in[GI_MAX_INPUTS];
    int in_count;
    int first_column; /* frame column at which in[0] starts; see gi_kernel.columns */
    struct gi_plane out;
    struct gi_plane temp; /* float32 scratch memory, sized by gi_kernel.temp_size */
    /* Gather kernels: in[0] holds `depth` frames, each `frame_rows` rows after the previous one. */
    int depth, frame_rows;
    /* A gather kernel that rolls writes `result_count` frames, spaced likewise. The window of
     * result i starts at frame first_window + i, and is cut to the frames in in[0]. first_window <=
     * 0. */
    int result_count, first_window;
    int channel;
    int64_t index;    /* the frame's position in its series */
    uint64_t *counts; /* counters that the kernel adds to; device memory under CUDA */
    bool *is_finite;  /* optional; a CPU kernel may set it if `out` has no NaN or Inf */
    void *stream;     /* a cudaStream_t; the back end checks for launch errors */
};

typedef void gi_kernel_fn(const struct gi_call *call);

enum gi_simd_level { GI_SIMD_SCALAR, GI_SIMD_BASE, GI_SIMD_AVX2, GI_SIMD_AVX512, GI_SIMD_LEVELS };

/* How the required input rows move as the output band moves down the frame. */
enum gi_access {
    GI_ACCESS_FORWARD,  /* downwards only, inside the frame */
    GI_ACCESS_BACKWARD, /* upwards only, inside the frame */
    GI_ACCESS_ACROSS,   /* all rows, which may not fit a texture; the columns move instead */
    GI_ACCESS_CYCLIC,   /* anywhere: row y means y modulo the height */
};

struct gi_kernel {
    const char *name;
    unsigned f64_inputs; /* bit i: input i is float64 */
    bool f64_output;
    /* Numbers per pixel, for a fold's state; see gi_component_start. 0 means 1. */
    int in_components, out_components; /* of in[0], and of the output */
    bool takes_weights; /* the last input is weights: passed whole, and of any size */
    bool rolls;         /* it gathers for several windows at once; see gi_call.result_count */
    bool reads_samples; /* the input is raw file rows: unaligned, never a texture */

    /* Computes the output size. Returns NULL, or why the input is invalid. Default: same size. */
    const char *(*size)(const void *args, struct gi_size in, struct gi_size *out);
    /* Maps output pixel coordinates to input ones, to update georeferencing and pixel size.
     * Default: the identity. */
    struct gi_affine (*to_input)(const void *args, struct gi_size in);
    /* Whether the output has the input's units, as a mean does and a sum does not. Default: no. */
    bool (*keeps_units)(const void *args);
    /* The input rows needed for the given output rows. Default: the same rows. */
    struct gi_rows (*rows)(const void *args, struct gi_size in, struct gi_rows out);
    /* The input columns needed, for a kernel with one float32 input; the call may hold more. They
     * depend on `out` only with GI_ACCESS_ACROSS. Default: all columns. */
    struct gi_span (*columns)(const void *args, struct gi_size in, struct gi_rows out);
    /* Selects the output channels among the `in` channels of all inputs, concatenated. Each launch
     * then gets one selected channel as its only input. Returns NULL, or why the inputs are
     * invalid. Default: output channel c is computed from channel c of each input. */
    const char *(*channels)(const void *args, int in, struct gi_span *out);
    /* Default: GI_ACCESS_FORWARD. */
    enum gi_access (*access)(const void *args);
    /* Scratch memory for `out_rows` rows, as floats per row and rows. It must not decrease with
     * `out_rows`, and on the host it must suffice for every vector level and the reference. For a
     * gather kernel, `in.height` is the number of frames. Default: none. */
    struct gi_size (*temp_size)(const void *args, struct gi_size in, int out_rows, bool on_device);
    /* Rough nanoseconds per sample on one core, for the cost model. Default: negligible. */
    double (*cost)(const void *args);
    /* Advice for the user on a faster way, or NULL. May itself be NULL. */
    const char *(*hint)(const void *args);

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

/* The row stride of gathered frames. An odd stride spreads them over the cache sets. */
static inline int gi_gathered_rows(int rows)
{
    return rows | 1;
}

/* Offset of a component in its row, in samples. Components lie side by side, each aligned. */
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
