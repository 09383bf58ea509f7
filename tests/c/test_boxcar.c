/* The boxcar's vector and CUDA paths against the reference. */
#include "kernels/boxcar/boxcar.h"
#include "tests/c/support/window_suite.h"

static void check(void **state, struct trial trial, struct gi_window window, int variant)
{
    window.anchor = variant & 2 ? GI_ANCHOR_CORNER : GI_ANCHOR_CENTER;
    struct gi_boxcar_args args = { .window = window, .normalize = variant & 1 };
    trial.kernel = &gi_boxcar_kernel;
    trial.args = &args;
    trial_check(state, &trial);
}

int main(int argc, char **argv)
{
    return window_suite_run(&(struct window_suite){ .variants = 4, .check = check }, argc, argv);
}
