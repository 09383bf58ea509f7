/* Small windows on the CPU: a strip's lines become keys, and networks take GI_MEDIAN_ROWS rows of
 * windows at a time. Those with an absent pixel are then done again, each sorted on its own. */
#include "kernels/median/host.h"
#include "kernels/median/network.h"
#include "kernels/window/window_simd.h"

enum { ROWS = GI_MEDIAN_ROWS };
#define PITCH ((ptrdiff_t)GI_MEDIAN_PITCH)

/* The comparisons that sort one window. */
struct sorting {
    int count;
    struct pair {
        uint8_t low, high;
    } pairs[543]; /* enough for 64 pixels */
};

struct work {
    const struct gi_median_args *args;
    const struct gi_plane *out;
    struct gi_strip strip;
    int32_t *keys;
    bool has_absent[ROWS + GI_NETWORK_AREA]; /* whether each line of keys has an absent pixel */
    int y, rows;                             /* the output rows in hand */
    struct sorting sorting;
};

GI_INLINE gi_vfloat pixels_of(gi_vint keys)
{
    return (gi_vfloat)gi_vsigned_keys(keys);
}

static float *result_row(const struct work *work, int row)
{
    return (float *)gi_plane_row(work->out, work->y + row) + work->strip.x;
}

GI_INLINE gi_vfloat own_pixels(const int32_t *corner, struct gi_size size)
{
    return pixels_of(GI_KEYS_AT(corner + size.height / 2 * PITCH + size.width / 2));
}

/* Takes whole vectors, and returns whether any pixel is NaN. Those get no proper key. */
GI_INLINE bool store_keys(float *line, const float *pixels, int count)
{
    gi_vint is_nan = { 0 };
#pragma GCC unroll 2
    for (int x = 0; x < count; x += GI_LANES) {
        gi_vfloat some = gi_vload(pixels + x);
        is_nan |= gi_visnan(some);
        gi_vstore(line + x, (gi_vfloat)gi_vsigned_keys((gi_vint)some));
    }
    return gi_vany(is_nan);
}

static bool read_single_keys(const struct gi_strip *strip, const float *row, int32_t *keys,
                             int from, int to)
{
    bool has_absent = false;
    for (int x = from; x < to; x++) {
        float pixel =
            row && strip->columns[x] != GI_OUTSIDE ? row[strip->columns[x]] : strip->outside;
        has_absent |= isnan(pixel);
        keys[x] = gi_median_key(pixel);
    }
    return has_absent;
}

/* Returns whether any pixel is absent. */
static bool read_keys(const struct gi_strip *strip, int y, int32_t *keys)
{
    const float *row = gi_window_row(strip->border, strip->in, y);
    if (!row)
        return read_single_keys(strip, NULL, keys, 0, strip->length);
    int count = (strip->after - strip->inside) / GI_LANES * GI_LANES;
    float *line = (float *)keys + strip->inside;
    bool has_absent = store_keys(line, row + strip->left + strip->inside, count);
    for (int x = 0; has_absent && x < count; x += GI_LANES) {
        gi_vfloat some = gi_vload(line + x), last = (gi_vfloat)((gi_vint){ 0 } + GI_LAST_KEY);
        gi_vstore(line + x, gi_vselect(gi_visnan(pixels_of((gi_vint)some)), last, some));
    }
    has_absent |= read_single_keys(strip, row, keys, 0, strip->inside);
    return read_single_keys(strip, row, keys, strip->inside + count, strip->length) || has_absent;
}

static void despeckle_rows(const struct work *work)
{
    const struct gi_median_args *args = work->args;
    struct gi_size size = args->window.size;
    float bright = gi_speckle_limit(args, GI_SIDE_BRIGHT);
    float dark = gi_speckle_limit(args, GI_SIDE_DARK);
    for (int row = 0; row < work->rows; row++) {
        float *result = result_row(work, row);
        const int32_t *line = work->keys + row * PITCH;
        for (int x = 0, width = work->strip.width; x < width; x += GI_LANES) {
            gi_vfloat own = own_pixels(line + x, size), median = gi_vload(result + x);
            gi_vint stands_out = (own - median > bright) | (median - own > dark);
            gi_vstore(result + x, gi_vselect(stands_out, median, own));
        }
    }
}

/* Also prefetches the next input and output rows, which the hardware prefetcher misses. */
GI_INLINE void square_rows(const struct work *work, int size)
{
    const struct gi_rows band = work->out->rows;
    const int32_t *keys = work->keys;
    int rows = work->rows, top = work->y - gi_window_lead(&work->args->window, size);
    int rows_ahead = GI_MIN(band.first + band.count - work->y - rows, ROWS);
    float *result = result_row(work, 0);
    ptrdiff_t out_pitch = (ptrdiff_t)(work->out->pitch / sizeof(float));
    const float *ahead[ROWS];
    for (int row = 0; row < rows_ahead; row++) {
        ahead[row] = gi_strip_pixels(&work->strip, top + size - 1 + ROWS + row);
        ahead[row] = ahead[row] ? ahead[row] : result;
    }
    for (int x = 0, width = work->strip.width; x < width; x += GI_LANES) {
        if (x % GI_CHUNK == 0)
            for (int row = 0; row < rows_ahead; row++) {
                GI_PREFETCH(ahead[row] + x);
                GI_PREFETCH(result + (ROWS + row) * out_pitch + x);
            }
        gi_vint medians[ROWS];
        gi_square_medians(medians, ROWS, keys + x, PITCH, size);
        GI_UNROLLED
        for (int row = 0; row < ROWS; row++)
            if (row < rows)
                gi_vstore(result + row * out_pitch + x, pixels_of(medians[row]));
    }
}

/* Functions of their own, as the time to compile one grows faster than its length. */
#define DEFINE_SQUARE_ROWS(size)                                                      \
    static __attribute__((noinline)) void square_rows_##size(const struct work *work) \
    {                                                                                 \
        square_rows(work, size);                                                      \
    }
DEFINE_SQUARE_ROWS(3)
DEFINE_SQUARE_ROWS(5)
DEFINE_SQUARE_ROWS(7)

static void plan_sorting(struct sorting *sorting, int area)
{
    sorting->count = 0;
    for (int run = 1; run < area; run *= 2)
        for (int gap = run; gap > 0; gap /= 2)
            for (int low = 0; low + gap < area; low++)
                if (gi_network_compares(run, gap, low))
                    sorting->pairs[sorting->count++] = (struct pair){ low, low + gap };
}

/* Absent pixels come last. */
static void sort_windows(const struct work *work, const int32_t *corner, gi_vint *restrict sorted)
{
    struct gi_size size = work->args->window.size;
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            sorted[y * size.width + x] = GI_KEYS_AT(corner + y * PITCH + x);
    for (int i = 0; i < work->sorting.count; i++) {
        struct pair pair = work->sorting.pairs[i];
        gi_vint first = sorted[pair.low], second = sorted[pair.high];
        sorted[pair.low] = gi_vmin_int(first, second);
        sorted[pair.high] = gi_vmax_int(first, second);
    }
}

static void sorted_rows(const struct work *work)
{
    struct gi_size size = work->args->window.size;
    for (int row = 0; row < work->rows; row++)
        for (int x = 0; x < work->strip.width; x += GI_LANES) {
            gi_vint sorted[GI_NETWORK_AREA];
            sort_windows(work, work->keys + row * PITCH + x, sorted);
            gi_vstore(result_row(work, row) + x, pixels_of(sorted[size.width * size.height / 2]));
        }
}

/* Redoes those of a vector of windows that have an absent pixel. */
static void redo_absent_windows(const struct work *work, int row, int x)
{
    struct gi_size size = work->args->window.size;
    const int32_t *corner = work->keys + row * PITCH + x;
    gi_vint has_absent = (gi_greatest_key(corner, PITCH, size) == GI_LAST_KEY) &
                         (gi_vlanes() < work->strip.width - x);
    if (!gi_vany(has_absent))
        return;
    float *result = result_row(work, row) + x;
    if (gi_median_needs_all(work->args)) {
        gi_vstore(result, gi_vselect(has_absent, gi_vsplat(gi_nan()), gi_vload(result)));
        return;
    }
    gi_vint sorted[GI_NETWORK_AREA], used = { 0 };
    sort_windows(work, corner, sorted);
    for (int i = 0; i < size.width * size.height; i++)
        used -= sorted[i] != GI_LAST_KEY;
    gi_vfloat own = own_pixels(corner, size);
    for (int lane = 0; lane < GI_LANES; lane++) {
        if (!has_absent[lane])
            continue;
        int count = used[lane];
        struct gi_middle middle = { count, gi_from_signed_key(sorted[(count - 1) / 2][lane]),
                                    gi_from_signed_key(sorted[count / 2][lane]), own[lane] };
        result[lane] = gi_median_result(work->args, work->strip.in, work->strip.x + x + lane,
                                        work->y + row, middle);
    }
}

static void finish_rows(const struct work *work)
{
    struct gi_size size = work->args->window.size;
    int square = size.width == size.height ? size.width : 0;
    if (square == 3)
        square_rows_3(work);
    else if (square == 5)
        square_rows_5(work);
    else if (square == 7)
        square_rows_7(work);
    else
        sorted_rows(work);
    if (work->args->despeckles)
        despeckle_rows(work);
    for (int row = 0; row < work->rows; row++)
        if (memchr(work->has_absent + row, true, size.height))
            for (int x = 0; x < work->strip.width; x += GI_LANES)
                redo_absent_windows(work, row, x);
}

static void run_strip(struct work *work)
{
    const struct gi_window *window = &work->args->window;
    int reach = window->size.height - 1, lead = gi_window_lead(window, window->size.height);
    int end = work->out->rows.first + work->out->rows.count, held = 0;
    for (work->y = work->out->rows.first; work->y < end; work->y += ROWS) {
        work->rows = GI_MIN(end - work->y, ROWS);
        memmove(work->keys, work->keys + ROWS * PITCH, held * PITCH * sizeof(int32_t));
        memmove(work->has_absent, work->has_absent + ROWS, held * sizeof(bool));
        for (int line = held; line < work->rows + reach; line++)
            work->has_absent[line] =
                read_keys(&work->strip, work->y - lead + line, work->keys + line * PITCH);
        finish_rows(work);
        held = reach;
    }
}

void GI_SIMD_NAME(gi_median)(const struct gi_call *call)
{
    const struct gi_median_args *args = call->args;
    if (!gi_median_by_network(args->window.size)) {
        GI_SIMD_NAME(gi_ranked_median)(call);
        return;
    }
    struct gi_strips strips = { GI_MEDIAN_STRIP, GI_MEDIAN_PITCH };
    struct work work = { .args = args,
                         .out = &call->out,
                         .keys = (int32_t *)call->temp.data + PITCH };
    plan_sorting(&work.sorting, args->window.size.width * args->window.size.height);
    for (int x = 0; x < call->out.width; x += strips.width) {
        work.strip =
            gi_strip_at(call, strips, x, gi_median_outside(&args->window), call->temp.data);
        run_strip(&work);
    }
}
