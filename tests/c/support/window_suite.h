/* Trials for window filters of sizes up to 1023: every mode, and every shape of tile and strip. */
#ifndef GI_TESTS_SUPPORT_WINDOW_SUITE_H
#define GI_TESTS_SUPPORT_WINDOW_SUITE_H

#include "kernels/window/window.h"
#include "tests/c/support/trial.h"

struct window_suite {
    int variants; /* how many ways the filter's own keys can be set */
    /* Gives the trial its kernel and args, and checks it. */
    void (*check)(void **state, struct trial trial, struct gi_window window, int variant);
};

/* A test program's main(). An argument such as "*gpu*" picks tests. */
int window_suite_run(const struct window_suite *filter, int argc, char **argv);

#endif
