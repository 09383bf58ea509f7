/* The operations on objects, on every vector level and the GPU. Labels and distances must equal
 * those of naive methods, and records those of the scalar reference. */
#include <math.h>

#include "core/base/memory.h"
#include "kernels/objects/distance.h"
#include "kernels/objects/object_record.h"
#include "tests/c/support/frame_trial_check.h"
#include "tests/c/support/naive_objects.h"
#include "tests/c/support/pictures.h"

/* `in` ends with NULL. Without `expected` pixels, the scalar reference's result is taken as right.
 */
static void check(void **state, const struct gi_frame_op *op, const void *args, struct gi_size size,
                  const float *const *in, const float *expected, int seed)
{
    struct gi_frame_task task = { .op = op, .args = args };
    for (int i = 0; in[i]; i++)
        task.in[i] = (struct gi_host_frames){ { size.width, size.height, 1 }, 1, in[i] };
    size_t bytes;
    void *result = frame_trial_check(state, &task, &bytes, "seed %d", seed);
    int64_t at = expected ? gi_frame_results_differ(op, result, expected, bytes) : -1;
    if (at >= 0)
        fail_msg("%s, seed %d: pixel %lld is not the naive method's", op->name, seed,
                 (long long)at);
    free(result);
}

/* Around the widths of vectors, words and warps; then taller than a block sums at once. */
static struct gi_size pick_size(struct random *random)
{
    static const struct gi_size sizes[] = { { 1, 1 },   { 1, 70 },  { 70, 1 },
                                            { 64, 24 }, { 65, 49 }, { 128, 25 },
                                            { 512, 5 }, { 513, 9 }, { 5, 1100 } };
    int pick = random_int(random, 0, 2 * GI_COUNT(sizes));
    if (pick < (int)GI_COUNT(sizes))
        return sizes[pick];
    int width = random_int(random, 2, 200);
    return (struct gi_size){ width, random_int(random, 2, 90) };
}

/* Other values for zeros and ones, which must make no difference. */
static void disguise(float *pixels, struct gi_size size, bool nan_is_zero, struct random *random)
{
    const float zeros[] = { 0, -0.0f, nan_is_zero ? NAN : 0 };
    const float ones[] = { -3, 1e-44f, INFINITY, nan_is_zero ? 1 : -NAN };
    for (int i = 0; i < size.width * size.height; i++)
        pixels[i] = pixels[i] ? ones[random_int(random, 0, 3)] : zeros[random_int(random, 0, 2)];
}

static void labels(void **state)
{
    skip_without_queues(*state);
    for (int seed = 0; seed < trial_count(30 * PICTURES); seed++) {
        struct random random = { (uint64_t)seed };
        /* The first few are large enough to be split among threads. */
        struct gi_size size = seed < 4 ? (struct gi_size){ 130, 1030 } : pick_size(&random);
        float *pixels =
            make_picture(seed / PICTURES % 2 ? seed % 2 : seed % PICTURES, size, &random);
        disguise(pixels, size, true, &random);
        uint64_t bits = random_bits(&random);
        struct gi_label_args args = {
            .diagonal = bits & 1,
            .fill_holes = bits & 2,
            .split = bits & 4 || seed < 2 ? (const double[]){ 0.01, 0.5, 1, 3 }[bits >> 3 & 3] : 0,
            .min_area = bits & 0x60 ? 0 : 3,
            .max_area = bits & 0x180 ? 0 : 300,
            .edge = bits & 0x600 ? GI_EDGE_KEEP : GI_EDGE_DROP,
        };
        float *expected = naive_labels(pixels, size, &args);
        check(state, &gi_label_op, &args, size, (const float *[]){ pixels, NULL }, expected, seed);
        free(pixels), free(expected);
    }
}

static void check_distances(void **state, enum picture picture, struct gi_size size, int seed)
{
    struct random random = { (uint64_t)seed };
    float *pixels = make_picture(picture, size, &random);
    disguise(pixels, size, false, &random);
    float *expected = naive_distances(pixels, size);
    check(state, &gi_distance_op, NULL, size, (const float *[]){ pixels, NULL }, expected, seed);
    free(pixels), free(expected);
}

static void distances(void **state)
{
    skip_without_queues(*state);
    for (int seed = 0; seed < trial_count(12 * PICTURES); seed++)
        check_distances(state, seed % PICTURES, pick_size(&(struct random){ (uint64_t)seed }),
                        seed);
    /* Squares beyond float32, and rows on both sides of what a GPU keeps in shared memory. */
    check_distances(state, PICTURE_DIAGONAL, (struct gi_size){ GI_SHARED_WIDTH, 1 }, 0);
    check_distances(state, PICTURE_DIAGONAL, (struct gi_size){ GI_SHARED_WIDTH + 1, 2 }, 0);
    check_distances(state, PICTURE_DIAGONAL, (struct gi_size){ 9, 5000 }, 0);
}

static float *random_image(struct gi_size size, struct random *random)
{
    float *pixels = GI_NEW(float, (size_t)size.width *size.height);
    random_samples(random, pixels, (size_t)size.width * size.height, false, 100);
    return pixels;
}

static void measures(void **state)
{
    skip_without_queues(*state);
    struct gi_object_table table;
    gi_object_table_init(&table, false, 2);
    for (int seed = 0; seed < trial_count(8 * PICTURES); seed++) {
        struct random random = { (uint64_t)seed };
        /* The large chequerboard has more runs than one batch. */
        struct gi_size size =
            seed == PICTURE_CHEQUERBOARD ? (struct gi_size){ 300, 250 } : pick_size(&random);
        float *mask = make_picture(seed % PICTURES, size, &random);
        struct gi_label_args args = { .diagonal = seed % 2, .split = seed % 4 == 1 };
        float *objects = naive_labels(mask, size, &args);
        for (int i = 0; seed % 5 == 0 && i < size.width * size.height; i++)
            objects[i] = objects[i] ? GI_MAX_LABEL - fmodf(objects[i], 7) * 1000 : NAN;
        float *a = random_image(size, &random), *b = random_image(size, &random);
        check(state, &gi_measure_op, &table, size, (const float *[]){ objects, a, b, NULL }, NULL,
              seed);
        free(mask), free(objects), free(a), free(b);
    }
}

static void thresholds(void **state)
{
    skip_without_queues(*state);
    static const struct gi_range ranges[] = { { GI_RANGE_ABSENT, 0, 0 },
                                              { GI_RANGE_VALUES, -20, 5000 },
                                              { GI_RANGE_PERCENTILES, 2, 97 } };
    for (int seed = 0; seed < trial_count(60); seed++) {
        struct random random = { (uint64_t)seed };
        struct gi_size size = pick_size(&random);
        float *pixels = random_image(size, &random);
        int low = random_int(&random, -30000, 100), span = 1 << random_int(&random, 0, 17);
        for (int i = 0; seed % 5 > 1 && i < size.width * size.height; i++)
            if (isfinite(pixels[i]))
                pixels[i] = (float)(low + random_int(&random, 0, span - 1));
        struct gi_threshold_args args = { .method = seed % 4,
                                          .bins = 256,
                                          .range = ranges[seed % 3] };
        check(state, &gi_threshold_op, &args, size, (const float *[]){ pixels, NULL }, NULL, seed);
        free(pixels);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TRIAL_TESTS(labels),
        TRIAL_TESTS(distances),
        TRIAL_TESTS(measures),
        TRIAL_TESTS(thresholds),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
