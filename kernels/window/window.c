#include "kernels/window/window.h"

const char *const gi_border_names[] = { "clamp",    "symmetric", "mirror", "wrap",
                                        "constant", "shrink",    "valid",  NULL };
const char *const gi_padding_names[] = { "clamp", "symmetric", "mirror", "wrap", "constant", NULL };
const char *const gi_nan_mode_names[] = { "propagate", "omit", "fill", NULL };

const struct gi_refusal gi_border_refusals[] = {
    { "reflect", "it has two meanings: write symmetric (b a | a b c, SciPy's reflect) or mirror "
                 "(c b | a b c, NumPy's reflect)" },
    { 0 },
};

const char *gi_window_size(const void *args, struct gi_size in, struct gi_size *out)
{
    const struct gi_window *window = args;
    *out = in;
    if (window->border != GI_BORDER_VALID)
        return NULL;
    out->width -= window->size.width - 1;
    out->height -= window->size.height - 1;
    if (out->width < 1 || out->height < 1)
        return "it is smaller than the window, so border = valid leaves nothing";
    return NULL;
}

/* With border = valid, each output pixel keeps the position that it has with other borders. */
struct gi_affine gi_window_to_input(const void *args, struct gi_size in)
{
    (void)in;
    const struct gi_window *window = args;
    if (window->border != GI_BORDER_VALID)
        return gi_affine_shift(0, 0);
    return gi_affine_shift(gi_window_anchor(window, window->size.width),
                           gi_window_anchor(window, window->size.height));
}

struct gi_rows gi_window_rows(const void *args, struct gi_size in, struct gi_rows out)
{
    const struct gi_window *window = args;
    int first = out.first - gi_window_lead(window, window->size.height);
    int last = first + out.count + window->size.height - 2;
    if (window->border == GI_BORDER_WRAP) {
        if (last - first + 1 >= in.height)
            return (struct gi_rows){ 0, in.height };
        return (struct gi_rows){ first, last - first + 1 };
    }
    if (window->border == GI_BORDER_SYMMETRIC || window->border == GI_BORDER_MIRROR) {
        /* An off-centre window can reflect further into the frame than it reaches directly. */
        int deepest = -first, highest = 2 * (in.height - 1) - last;
        first = GI_MIN(first, highest);
        last = GI_MAX(last, deepest);
    }
    first = GI_MAX(first, 0);
    last = GI_MIN(last, in.height - 1);
    return (struct gi_rows){ first, last - first + 1 };
}

enum gi_access gi_window_access(const void *args)
{
    const struct gi_window *window = args;
    if (window->size.height == 1)
        return GI_ACCESS_FORWARD;
    bool reflects = window->border == GI_BORDER_SYMMETRIC || window->border == GI_BORDER_MIRROR;
    if (window->border == GI_BORDER_WRAP || (reflects && window->anchor == GI_ANCHOR_CORNER))
        return GI_ACCESS_CYCLIC;
    return GI_ACCESS_FORWARD;
}

struct gi_problem gi_window_check(const void *args)
{
    const struct gi_window *window = args;
    if (window->has_fill && window->border != GI_BORDER_CONSTANT)
        return (struct gi_problem){ "fill", "fill has no effect without border = constant" };
    return (struct gi_problem){ 0 };
}

/* NaN outside the frame that is then left out is the same as border = shrink. */
void gi_window_fill_implies(void *args)
{
    struct gi_window *window = args;
    if (window->border != GI_BORDER_CONSTANT || window->fill == window->fill ||
        window->nan == GI_NAN_PROPAGATE)
        return;
    window->border = GI_BORDER_SHRINK;
    window->fill = 0;
    window->has_fill = false;
}

gi_value gi_window_lower_weighted(const struct gi_kernel *kernel, const void *args, gi_value in,
                                  gi_value weights, struct gi_builder *builder)
{
    const struct gi_window *window = args;
    for (int i = 0; i < window->repeat; i++)
        in = builder->map(builder, kernel, args, (gi_value[]){ in, weights },
                          1 + kernel->takes_weights);
    return in;
}

gi_value gi_window_lower(const struct gi_kernel *kernel, const void *args, gi_value in,
                         struct gi_builder *builder)
{
    return gi_window_lower_weighted(kernel, args, in, GI_NO_VALUE, builder);
}
