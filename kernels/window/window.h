/* What all window filters share: the window's position, its borders and its NaN mode. */
#ifndef GI_KERNELS_WINDOW_WINDOW_H
#define GI_KERNELS_WINDOW_WINDOW_H

#include "kernels/op.h"

GI_BEGIN_C

enum gi_border {
    GI_BORDER_CLAMP,     /* a a | a b c */
    GI_BORDER_SYMMETRIC, /* b a | a b c */
    GI_BORDER_MIRROR,    /* c b | a b c */
    GI_BORDER_WRAP,      /* b c | a b c */
    GI_BORDER_CONSTANT,  /* `fill` */
    GI_BORDER_SHRINK,    /* pixels outside are left out */
    GI_BORDER_VALID,     /* the output shrinks, so that no window reaches outside */
};

enum gi_nan_mode { GI_NAN_PROPAGATE, GI_NAN_OMIT, GI_NAN_FILL };
/* A window of size 4 covers -2..+1, 0..3, or -1..+2 (a convolution flips its weights). */
enum gi_anchor { GI_ANCHOR_CENTER, GI_ANCHOR_CORNER, GI_ANCHOR_FLIPPED };

/* The first member of every window filter's args. */
struct gi_window {
    struct gi_size size;
    int border; /* enum gi_border */
    int nan;    /* enum gi_nan_mode */
    int anchor; /* enum gi_anchor */
    int repeat;
    double fill;
    bool has_fill;
};

enum { GI_OUTSIDE = INT32_MIN };

/* Offset of the output pixel within its window of `size`. */
GI_SHARED int gi_window_anchor(const struct gi_window *window, int size)
{
    return window->anchor == GI_ANCHOR_CORNER ? 0
                                              : (size - (window->anchor == GI_ANCHOR_FLIPPED)) / 2;
}

/* The window of output position p starts at input position p - gi_window_lead(). */
GI_SHARED int gi_window_lead(const struct gi_window *window, int size)
{
    return window->border == GI_BORDER_VALID ? 0 : gi_window_anchor(window, size);
}

GI_SHARED int gi_modulo(int at, int period)
{
    int rest = at % period;
    return rest < 0 ? rest + period : rest;
}

/* Applies the border: the position within 0..length-1 to read for `at`, or GI_OUTSIDE. */
GI_SHARED int gi_border_position(int border, int at, int length)
{
    if (at >= 0 && at < length)
        return at;
    switch (border) {
    case GI_BORDER_CLAMP:
        return at < 0 ? 0 : length - 1;
    case GI_BORDER_SYMMETRIC:
        at = gi_modulo(at, 2 * length);
        return at < length ? at : 2 * length - 1 - at;
    case GI_BORDER_MIRROR:
        at = length == 1 ? 0 : gi_modulo(at, 2 * length - 2);
        return at < length ? at : 2 * length - 2 - at;
    case GI_BORDER_WRAP:
        return gi_modulo(at, length);
    default:
        return GI_OUTSIDE;
    }
}

/* Applies the border to row y: the row to read, counted from the first of the plane, or GI_OUTSIDE.
 * The plane is only sure to hold rows that some output window covers. */
GI_SHARED int gi_border_row(int border, const struct gi_plane *plane, int y)
{
    int row = y - plane->rows.first;
    if (row >= 0 && row < plane->rows.count)
        return row;
    y = gi_border_position(border, y, plane->height);
    return y == GI_OUTSIDE ? y : y - plane->rows.first;
}

/* For references: reads input position (x, y) with the border. False if the pixel is left out. */
static inline bool gi_window_takes(const struct gi_window *window, const struct gi_plane *in, int x,
                                   int y, float *value)
{
    int column = gi_border_position(window->border, x, in->width);
    int row = gi_border_row(window->border, in, y);
    if (row == GI_OUTSIDE || column == GI_OUTSIDE) {
        *value = (float)window->fill;
        return window->border != GI_BORDER_SHRINK;
    }
    *value = ((const float *)gi_plane_row(in, in->rows.first + row))[column];
    return *value == *value || window->nan == GI_NAN_PROPAGATE;
}

/* True if output (x, y) stays NaN because of `nan = omit`. x may be past the end of the row. */
GI_SHARED bool gi_window_keeps_hole(const struct gi_window *window, const struct gi_plane *in,
                                    int x, int y)
{
    struct gi_size size = window->size;
    x += gi_window_anchor(window, size.width) - gi_window_lead(window, size.width);
    y += gi_window_anchor(window, size.height) - gi_window_lead(window, size.height);
    if (window->nan != GI_NAN_OMIT || x >= in->width)
        return false;
    float own = ((const float *)gi_plane_row(in, y))[x];
    return own != own;
}

/* Members of struct gi_kernel and struct gi_op, for args that start with a struct gi_window. */
const char *gi_window_size(const void *args, struct gi_size in, struct gi_size *out);
struct gi_affine gi_window_to_input(const void *args, struct gi_size in);
struct gi_rows gi_window_rows(const void *args, struct gi_size in, struct gi_rows out);
enum gi_access gi_window_access(const void *args);
struct gi_problem gi_window_check(const void *args);
void gi_window_fill_implies(void *args);

/* Maps the kernel over `in`, `repeat` times. */
gi_value gi_window_lower(const struct gi_kernel *kernel, const void *args, gi_value in,
                         struct gi_builder *builder);
/* The same for a kernel that takes weights. */
gi_value gi_window_lower_weighted(const struct gi_kernel *kernel, const void *args, gi_value in,
                                  gi_value weights, struct gi_builder *builder);

extern const char *const gi_border_names[], *const gi_nan_mode_names[];
extern const char *const gi_padding_names[]; /* the borders that give every position a value */
extern const struct gi_refusal gi_border_refusals[];

/* clang-format off */
#define GI_BORDER_PARAMS                                                                          \
    { .name = "border", .type = GI_PARAM_CHOICE, .offset = offsetof(struct gi_window, border),    \
      .choices = gi_border_names, .refusals = gi_border_refusals, .default_value = "clamp",       \
      .help = "what lies outside the frame" },                                                    \
    { .name = "fill", .type = GI_PARAM_NUMBER, .offset = offsetof(struct gi_window, fill),        \
      .has_given = true, .given_offset = offsetof(struct gi_window, has_fill),                    \
      .takes_nan = true, .implies = gi_window_fill_implies,                                       \
      .default_value = "0", .help = "the value outside, for border = constant" }
#define GI_NAN_PARAM                                                                              \
    { .name = "nan", .type = GI_PARAM_CHOICE, .offset = offsetof(struct gi_window, nan),          \
      .choices = gi_nan_mode_names, .default_value = "propagate",                                 \
      .help = "pass NaN on, leave it out but keep holes, or also fill holes" }
#define GI_REPEAT_PARAM                                                                           \
    { .name = "repeat", .type = GI_PARAM_INT, .offset = offsetof(struct gi_window, repeat),       \
      .min = 1, .max = 1000, .default_value = "1", .help = "how many times to apply it" }
#define GI_SIZE_PARAM(most)                                                                       \
    { .name = "size", .type = GI_PARAM_SIZE, .offset = offsetof(struct gi_window, size),          \
      .min = 1, .max = (most), .required = true, .help = "the window in pixels, N or WxH" }
#define GI_WINDOW_GEOMETRY /* members of struct gi_kernel */                                      \
    .size = gi_window_size, .to_input = gi_window_to_input, .rows = gi_window_rows,               \
    .access = gi_window_access
#define GI_WINDOW_PARAMS GI_BORDER_PARAMS, GI_NAN_PARAM, GI_REPEAT_PARAM
/* clang-format on */

GI_END_C

#endif
