/* Differential trials of frame operations: every queue against the scalar reference, bit for bit.
 */
#ifndef GI_TESTS_SUPPORT_FRAME_TRIAL_CHECK_H
#define GI_TESTS_SUPPORT_FRAME_TRIAL_CHECK_H

#include "core/bench/frame_trial.h"
#include "tests/c/support/trial.h"

/* Runs the task on the queues in a test's `state`, from poisoned memory and with various numbers of
 * threads. Gives the result as gi_frame_trial_result does. Call skip_without_queues before
 * allocating anything, as a skipped test jumps past any free. */
void *frame_trial_check(void **state, const struct gi_frame_task *task, size_t *bytes,
                        const char *format, ...) GI_PRINTF(4);

#endif
