/* The advice that `auto` takes from the pace of a run. */
#include "core/run/pace.h"
#include "tests/c/support/trial.h"

enum { JOBS = 256, WORKERS = 16 };

/* The number of tasks after which the GPU is advised, or 0. Each task is estimated at 10 ms. */
static int tasks_until_gpu(double files, double kernels, double bus)
{
    struct gi_cost estimated = { 0.005, 0.005, bus };
    struct gi_pace pace = { .is_watched = true, .jobs = JOBS, .workers = WORKERS };
    gi_cost_add(&pace.total, estimated, JOBS);
    int advised = 0;
    for (int task = 1; task <= JOBS; task++) {
        if (gi_pace_add(&pace, estimated, (struct gi_cost){ files, kernels, 0 }) != GI_GPU_FASTER)
            continue;
        assert_int_equal(advised, 0);
        advised = task;
    }
    return advised;
}

static void slow_kernels_move_to_the_gpu_at_once(void **state)
{
    (void)state;
    assert_in_range(tasks_until_gpu(0.005, 0.05, 0.0005), 1, WORKERS);
}

static void other_runs_stay_on_the_cpu(void **state)
{
    (void)state;
    assert_int_equal(tasks_until_gpu(0.005, 0.02, 0.0005), 0); /* done before CUDA would be up */
    assert_int_equal(tasks_until_gpu(0.2, 0.005, 0.0005), 0);  /* a slow disk */
    assert_int_equal(tasks_until_gpu(0.005, 0.05, 0.004), 0);  /* too much to transfer */
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(slow_kernels_move_to_the_gpu_at_once),
                                        cmocka_unit_test(other_runs_stay_on_the_cpu) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
