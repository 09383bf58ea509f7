#include "kernels/boxcar/boxcar.h"
#include "kernels/window/strips.h"

/* A row for the sums and one for the counts of pixels used, each a spare line and then a doubling.
 */
struct gi_size gi_boxcar_host_temp(const struct gi_boxcar_args *args, struct gi_size in,
                                   int out_rows)
{
    (void)out_rows;
    struct gi_size window = args->window.size;
    int lines = 1 + gi_doubling_lines(window.height);
    return (struct gi_size){ lines * gi_strips_plan(window, in.width).pitch, 2 };
}
