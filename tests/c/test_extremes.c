/* The minimum's and maximum's vector and CUDA paths against the reference. */
#include "kernels/extremes/extremes.h"
#include "tests/c/support/window_suite.h"

static void check(void **state, struct trial trial, struct gi_window window, int variant)
{
    trial.kernel = variant ? &gi_maximum_kernel : &gi_minimum_kernel;
    trial.args = &window;
    trial_check(state, &trial);
}

int main(int argc, char **argv)
{
    return window_suite_run(&(struct window_suite){ .variants = 2, .check = check }, argc, argv);
}
