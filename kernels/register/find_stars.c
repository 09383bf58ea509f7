/* A star is a peak of the despiked, blurred frame that stands well above the sky round it. */
#include <stdlib.h>

#include "kernels/pointwise/elementary.h"
#include "kernels/register/clean.h"
#include "kernels/register/planes.h"
#include "kernels/register/stars.h"

#define BLUR_SIGMA 1.5
#define LEAST_SIGMAS 6 /* of a peak above the sky */
#define SIGMA_PER_MAD 1.4826
#define LEAST_ERROR 0.02     /* in pixels: sampling and seeing move even a bright star */
#define LEAST_SHARPNESS 0.02 /* see `locate`; a saturated star's flat top has less */

enum {
    SKY_RADIUS = 8,
    SKY_SAMPLES = 8,
    PROBES_A_SIDE = 64, /* of the grid where the noise is sampled */
    WINDOW_RADIUS = 4,  /* of a centroid, in sigmas of its Gaussian window, which are pixels */
    WINDOW_SIDE = 2 * WINDOW_RADIUS + 1,
    CENTROID_STEPS = 5,
    PEAK_ROOM = 2 * GI_MAX_STARS,
};

struct peak {
    int x, y;
    double height, sky;
};

struct finding {
    struct gi_plane clean, blurred;
    struct gi_blur blur;
    void *fetched;
    double *probes;
    struct peak *peaks;
};

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double gi_median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static float pixel(const struct gi_plane *plane, int x, int y)
{
    return ((const float *)gi_plane_row(plane, y))[x];
}

/* The median of a ring, which follows gradients and nebulae and ignores a nearby star. NaN if any
 * of it is. */
static double sky_at(const struct gi_plane *plane, int x, int y)
{
    static const int ring[SKY_SAMPLES][2] = { { SKY_RADIUS, 0 },  { 6, 6 },
                                              { 0, SKY_RADIUS },  { -6, 6 },
                                              { -SKY_RADIUS, 0 }, { -6, -6 },
                                              { 0, -SKY_RADIUS }, { 6, -6 } };
    float sorted[SKY_SAMPLES];
    for (int i = 0; i < SKY_SAMPLES; i++) {
        float value = pixel(plane, x + ring[i][0], y + ring[i][1]);
        if (!isfinite(value))
            return NAN;
        int at = i;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    return ((double)sorted[SKY_SAMPLES / 2 - 1] + sorted[SKY_SAMPLES / 2]) / 2;
}

/* The deviation of a height above the sky. Exactly flat areas, as of padding, do not count. */
static double find_noise(const struct gi_plane *plane, double *probes)
{
    int step_x = GI_DIV_UP(plane->width, PROBES_A_SIDE);
    int step_y = GI_DIV_UP(plane->height, PROBES_A_SIDE);
    size_t count = 0, flat = 0;
    for (int y = SKY_RADIUS; y < plane->height - SKY_RADIUS; y += step_y) {
        for (int x = SKY_RADIUS; x < plane->width - SKY_RADIUS; x += step_x) {
            double height = fabs(pixel(plane, x, y) - sky_at(plane, x, y));
            flat += height == 0;
            if (height > 0 && isfinite(height))
                probes[count++] = height;
        }
    }
    return count > flat ? SIGMA_PER_MAD * gi_median_of(probes, count) : 0;
}

static int by_height(const void *first, const void *second)
{
    const struct peak *a = first, *b = second;
    if (a->height != b->height)
        return a->height > b->height ? -1 : 1;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static size_t keep_highest(struct peak *peaks, size_t count)
{
    qsort(peaks, count, sizeof *peaks, by_height);
    return GI_MIN(count, (size_t)GI_MAX_STARS);
}

/* Of equal neighbours, the first counts. */
static bool is_summit(const struct gi_plane *plane, int x, int y)
{
    float own = pixel(plane, x, y);
    for (int i = 5; i < 9; i++) {
        int dx = i % 3 - 1, dy = i / 3 - 1;
        if (!(own >= pixel(plane, x + dx, y + dy) && own > pixel(plane, x - dx, y - dy)))
            return false;
    }
    return true;
}

static size_t find_peaks(const struct gi_plane *plane, double least_height, struct peak *peaks)
{
    size_t count = 0;
    for (int y = SKY_RADIUS; y < plane->height - SKY_RADIUS; y++) {
        const float *row = gi_plane_row(plane, y);
        float rise = (float)(least_height / 2);
        for (int x = SKY_RADIUS; x < plane->width - SKY_RADIUS; x++) {
            bool stands_out = row[x] - GI_MIN(row[x - SKY_RADIUS], row[x + SKY_RADIUS]) > rise;
            if (!stands_out || !is_summit(plane, x, y))
                continue;
            double sky = sky_at(plane, x, y);
            if (!(row[x] - sky > least_height))
                continue;
            peaks[count++] = (struct peak){ x, y, row[x] - sky, sky };
            if (count == PEAK_ROOM) {
                count = keep_highest(peaks, count);
                least_height = peaks[count - 1].height;
            }
        }
    }
    return keep_highest(peaks, count);
}

static void fill_window(double centre, double *weights)
{
    for (int i = 0; i < WINDOW_SIDE; i++) {
        double distance = i - WINDOW_RADIUS - centre;
        weights[i] = gi_exp2(-0.5 * M_LOG2E * distance * distance);
    }
}

/* Finds by Newton's method where a Gaussian window's centroid is the window's own centre. The
 * sharpness is the fraction of the way there that the centroid itself would go. */
static bool locate(const struct gi_plane *plane, struct peak peak, double noise,
                   struct gi_star *star)
{
    struct gi_point at = { 0, 0 };
    double sharpness = 0;
    for (int step = 0; step < CENTROID_STEPS; step++) {
        double across[WINDOW_SIDE], down[WINDOW_SIDE], total = 0;
        struct gi_point mean = { 0, 0 }, spread = { 0, 0 };
        fill_window(at.x, across);
        fill_window(at.y, down);
        for (int j = -WINDOW_RADIUS; j <= WINDOW_RADIUS; j++) {
            for (int i = -WINDOW_RADIUS; i <= WINDOW_RADIUS; i++) {
                double weight = across[i + WINDOW_RADIUS] * down[j + WINDOW_RADIUS] *
                                (pixel(plane, peak.x + i, peak.y + j) - peak.sky);
                double dx = i - at.x, dy = j - at.y;
                total += weight;
                mean.x += weight * dx, spread.x += weight * dx * dx;
                mean.y += weight * dy, spread.y += weight * dy * dy;
            }
        }
        at.x += mean.x / (total - spread.x);
        at.y += mean.y / (total - spread.y);
        sharpness = 1 - GI_MAX(spread.x, spread.y) / total;
        if (!(total > 0 && sharpness > LEAST_SHARPNESS && fabs(at.x) < 1 && fabs(at.y) < 1))
            return false;
    }
    double error =
        0.4 * noise / (peak.height * sharpness); /* the slope's noise over the curvature */
    *star = (struct gi_star){ peak.x + at.x - (plane->width - 1) / 2.0,
                              peak.y + at.y - (plane->height - 1) / 2.0,
                              error * error + LEAST_ERROR * LEAST_ERROR };
    return true;
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    (void)args;
    struct finding *finding = work;
    struct gi_size size = { shapes->in[0].width, shapes->in[0].height };
    finding->clean = scratch->plane(scratch, size, sizeof(float));
    finding->blurred = scratch->plane(scratch, size, sizeof(float));
    finding->blur =
        gi_blur_prepare(scratch, size, BLUR_SIGMA, (struct gi_window){ .border = GI_BORDER_CLAMP });
    finding->fetched = gi_fetch_prepare(scratch, size);
    finding->probes = scratch->host(scratch, sizeof(double) * PROBES_A_SIDE * PROBES_A_SIDE);
    finding->peaks = scratch->host(scratch, PEAK_ROOM * sizeof(struct peak));
}

static void run(struct gi_frame_call *call)
{
    const struct finding *finding = call->work;
    struct gi_plane blurred = finding->blurred;
    gi_blur_begin(call, &finding->blur);
    gi_launch_on_plane(call, &gi_despike_kernel, &(struct gi_despike_args){ .spares_stars = true },
                       finding->clean, gi_sum_channels(call, call->in[0], blurred, finding->clean));
    gi_blur_run(call, &finding->blur, blurred, finding->clean);
    if (!gi_fetch_plane(call, &blurred, finding->fetched))
        return;

    double noise = find_noise(&blurred, finding->probes);
    size_t count = find_peaks(&blurred, LEAST_SIGMAS * noise, finding->peaks);
    for (size_t i = 0; i < count; i++) {
        struct gi_star star;
        if (locate(&blurred, finding->peaks[i], noise, &star))
            memcpy(call->add_records(call, 0, 1), &star, sizeof star);
    }
}

static struct gi_columns columns(const void *args)
{
    (void)args;
    static const struct gi_column all[] = { { "x", GI_COLUMN_REAL },
                                            { "y", GI_COLUMN_REAL },
                                            { "variance", GI_COLUMN_REAL } };
    return (struct gi_columns){ .all = all, .count = GI_COUNT(all) };
}

static double cost(const void *args)
{
    (void)args;
    return 1.5;
}

const struct gi_frame_op gi_find_stars = {
    .name = "find stars",
    .columns = columns,
    .cost = cost,
    .work_size = sizeof(struct finding),
    .prepare = prepare,
    .run = run,
};
