/* Differential trials: a kernel on every queue against its scalar reference, bit for bit.
 *
 * GPUIMG_TRIALS scales the number of random trials (default 1; fractions allowed). Without a GPU
 * its tests are skipped, unless GPUIMG_REQUIRE_GPU=1 makes that a failure. */
#ifndef GI_TESTS_SUPPORT_TRIAL_H
#define GI_TESTS_SUPPORT_TRIAL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/backend/backend.h"
#include "tests/c/support/random.h"

struct trial {
    const struct gi_kernel *kernel;
    const void *args;
    char args_text[160]; /* for the report of a failure */
    int in_count;
    struct gi_size size;  /* of every input */
    const float *weights; /* the last input, for a kernel that takes weights */
    struct gi_size weights_size;
    int depth;                      /* of a kernel that gathers; otherwise 0 */
    int result_count, first_window; /* of a kernel that rolls; otherwise 0 */
    int reach;     /* how many samples one result depends on; see random_samples() */
    uint64_t seed; /* decides the pixels and the bands */
};

/* Runs the trial on the queues in a test's `state`, over the whole frame and over random bands.
 * Fails the test at the first wrong pixel or write out of bounds. */
void trial_check(void **state, const struct trial *trial);

/* `usual` scaled by GPUIMG_TRIALS, and at least 1. */
int trial_count(int usual);

/* A test's `state`. */
struct queues {
    struct gi_queue *queue[GI_SIMD_LEVELS];
    const char *name[GI_SIMD_LEVELS];
    int count;
    struct gi_error why_none;
};

/* Skips or fails the test if there is no GPU. */
void skip_without_queues(const struct queues *queues);

int trial_open_cpu(void **state);
int trial_open_gpu(void **state);
int trial_close(void **state);

/* Two entries for a list of cmocka tests: every CPU level, and both ways of reading on the GPU. */
/* clang-format off */
#define TRIAL_TESTS(test)                                     \
    { #test " (cpu)", test, trial_open_cpu, trial_close, NULL }, \
    { #test " (gpu)", test, trial_open_gpu, trial_close, NULL }
/* clang-format on */

#endif
