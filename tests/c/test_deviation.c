/* The deviation's vector and CUDA paths against the reference. */
#include "kernels/deviation/deviation.h"
#include "tests/c/support/window_suite.h"

static void check(void **state, struct trial trial, struct gi_window window, int variant)
{
    (void)variant;
    trial.kernel = &gi_deviation_kernel;
    trial.args = &window;
    trial_check(state, &trial);
}

int main(int argc, char **argv)
{
    return window_suite_run(&(struct window_suite){ .variants = 1, .check = check }, argc, argv);
}
