/* Small windows on the CPU: a strip's lines become keys, and networks take GI_MEDIAN_ROWS rows of
 * windows at a time. Squares of 3, 5 and 7 have theirs compiled in. Other sizes, and windows with
 * an absent pixel, use those of planned.h. */
#include "kernels/median/network.h"
#include "kernels/median/planned.h"
#include "kernels/window/window_simd.h"

enum { ROWS = GI_MEDIAN_ROWS };
#define PITCH ((ptrdiff_t)GI_MEDIAN_PITCH)

struct work {
    const struct gi_median_args *args;
    const struct gi_plane *out;
    struct gi_strip strip;
    int32_t *keys;
    bool has_absent[ROWS + GI_MEDIAN_MAX_SIZE]; /* whether each line of keys has an absent pixel */
    int y, rows;                                /* the output rows in hand */
    struct gi_planned_space *space;
    bool has_lower_half; /* that network is planned on first use */
};

GI_INLINE gi_vfloat pixels_of(gi_vint keys)
{
    return (gi_vfloat)gi_vsigned_keys(keys);
}

GI_INLINE void store_vector(int32_t *to, gi_vint values)
{
    memcpy(to, &values, sizeof values);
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

/* Despeckles columns `first` to `end` - 1 of the rows in hand, which hold medians. */
static void despeckle_rows(const struct work *work, int first, int end)
{
    const struct gi_median_args *args = work->args;
    struct gi_size size = args->window.size;
    float bright = gi_speckle_limit(args, GI_SIDE_BRIGHT);
    float dark = gi_speckle_limit(args, GI_SIDE_DARK);
    for (int row = 0; row < work->rows; row++) {
        float *result = result_row(work, row);
        const int32_t *line = work->keys + row * PITCH;
        for (int x = first; x < end; x += GI_LANES) {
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

static bool is_compiled_in(struct gi_size size)
{
    return size.width == size.height && size.width >= 3 && size.width <= GI_NETWORK_SIZE;
}

/* `width` must be a constant. */
GI_INLINE void load_sorted_line(int32_t (*slots)[GI_CHUNK], const uint16_t *inputs,
                                const int32_t *line, int width)
{
    for (int at = 0; at < GI_CHUNK; at += GI_LANES) {
        gi_vint keys[GI_PRESORTED_WIDTH];
        gi_sorted_row(keys, line + at, width);
        GI_UNROLLED
        for (int i = 0; i < width; i++)
            store_vector(slots[inputs[i]] + at, keys[i]);
    }
}

static void load_line(int32_t (*slots)[GI_CHUNK], const uint16_t *inputs, const int32_t *line,
                      int width)
{
    if (width == 3)
        load_sorted_line(slots, inputs, line, 3);
    else if (width == 5)
        load_sorted_line(slots, inputs, line, 5);
    else if (width == 7)
        load_sorted_line(slots, inputs, line, 7);
    else if (width == 9)
        load_sorted_line(slots, inputs, line, 9);
    else if (width == GI_PRESORTED_WIDTH)
        load_sorted_line(slots, inputs, line, GI_PRESORTED_WIDTH);
    else
        for (int i = 0; i < width; i++)
            memcpy(slots[inputs[i]], line + i, sizeof *slots);
}

/* Runs the network on the chunk of windows at column x, and stores their medians. Absent pixels
 * count as the greatest. */
static void run_network(const struct work *work, const struct gi_planned_network *network, int x)
{
    struct gi_size size = work->args->window.size;
    int32_t(*slots)[GI_CHUNK] = work->space->slots;
    for (ptrdiff_t line = 0; line < size.height + ROWS - 1; line++)
        load_line(slots, network->inputs + line * size.width, work->keys + line * PITCH + x,
                  size.width);
    for (int i = 0, count = network->count; i < count; i++) {
        struct gi_comparison comparison = network->comparisons[i];
        GI_EACH_VECTOR(at, 0)
        {
            gi_vint first = GI_KEYS_AT(slots[comparison.first] + at);
            gi_vint second = GI_KEYS_AT(slots[comparison.second] + at);
            store_vector(slots[comparison.lesser] + at, gi_vmin_int(first, second));
            store_vector(slots[comparison.greater] + at, gi_vmax_int(first, second));
        }
    }
    for (int row = 0; row < work->rows; row++) {
        const int32_t *medians = slots[network->results[row][size.width * size.height / 2]];
        GI_EACH_VECTOR(at, 0)
        {
            gi_vstore(result_row(work, row) + x + at, pixels_of(GI_KEYS_AT(medians + at)));
        }
    }
    if (work->args->despeckles)
        despeckle_rows(work, x, x + GI_CHUNK);
}

/* Counts the absent pixels in each window of the chunk at column x. Returns whether any has one. */
static bool count_absent(const struct work *work, int x, int32_t counts[ROWS][GI_CHUNK])
{
    struct gi_size size = work->args->window.size;
    gi_vint any = { 0 };
    for (int at = 0; at < GI_CHUNK; at += GI_LANES) {
        gi_vint above[ROWS + GI_MEDIAN_MAX_SIZE], sum = above[0] = (gi_vint){ 0 };
        for (int line = 0; line < work->rows + size.height - 1; line++) {
            for (int i = 0; work->has_absent[line] && i < size.width; i++)
                sum -= GI_KEYS_AT(work->keys + line * PITCH + x + at + i) == GI_LAST_KEY;
            above[line + 1] = sum;
        }
        gi_vint is_inside = gi_vlanes() < work->strip.width - x - at;
        for (int row = 0; row < work->rows; row++)
            store_vector(counts[row] + at, (above[row + size.height] - above[row]) & is_inside);
        any |= sum & is_inside;
    }
    return gi_vany(any);
}

static void mark_absent(const struct work *work, int x, int32_t counts[ROWS][GI_CHUNK])
{
    for (int row = 0; row < work->rows; row++)
        GI_EACH_VECTOR(at, 0)
        {
            float *result = result_row(work, row) + x + at;
            gi_vstore(result, gi_vselect(GI_KEYS_AT(counts[row] + at) > 0, gi_vsplat(gi_nan()),
                                         gi_vload(result)));
        }
}

/* With absent pixels last, a window's median lies somewhere in its lower half. */
static void leave_out_absent(struct work *work, int x, int32_t counts[ROWS][GI_CHUNK])
{
    struct gi_size size = work->args->window.size;
    struct gi_planned_space *space = work->space;
    if (!work->has_lower_half)
        gi_plan_network(&space->lower_half, size, 0);
    work->has_lower_half = true;
    run_network(work, &space->lower_half, x);
    for (int row = 0; row < work->rows; row++) {
        const uint16_t *ranks = space->lower_half.results[row];
        const int32_t *own = work->keys + (row + size.height / 2) * PITCH + size.width / 2 + x;
        float *result = result_row(work, row) + x;
        for (int lane = 0; lane < GI_CHUNK; lane++) {
            if (counts[row][lane] == 0)
                continue;
            int used = size.width * size.height - counts[row][lane];
            struct gi_middle middle = {
                used, gi_from_signed_key(space->slots[ranks[(used - 1) / 2]][lane]),
                gi_from_signed_key(space->slots[ranks[used / 2]][lane]),
                gi_from_signed_key(own[lane])
            };
            result[lane] = gi_median_result(work->args, work->strip.in, work->strip.x + x + lane,
                                            work->y + row, middle);
        }
    }
}

static void finish_squares(const struct work *work)
{
    int size = work->args->window.size.width;
    (size == 3 ? square_rows_3 : size == 5 ? square_rows_5 : square_rows_7)(work);
    if (work->args->despeckles)
        despeckle_rows(work, 0, work->strip.width);
}

static void finish_rows(struct work *work)
{
    struct gi_size size = work->args->window.size;
    bool is_done = is_compiled_in(size);
    bool may_be_absent = memchr(work->has_absent, true, (size_t)(work->rows + size.height - 1));
    if (is_done)
        finish_squares(work);
    for (int x = 0; x < work->strip.width && (may_be_absent || !is_done); x += GI_CHUNK) {
        int32_t counts[ROWS][GI_CHUNK];
        bool has_absent = may_be_absent && count_absent(work, x, counts);
        if (has_absent && !gi_median_needs_all(work->args)) {
            leave_out_absent(work, x, counts);
            continue;
        }
        if (!is_done)
            run_network(work, &work->space->middle, x);
        if (has_absent)
            mark_absent(work, x, counts);
    }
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
    struct gi_size size = args->window.size;
    /* A network gains from wide vectors, and ranking hardly does. */
    if (!gi_median_can_be_planned(size) || (GI_LANES <= 4 && !gi_median_by_network(size))) {
        GI_SIMD_NAME(gi_ranked_median)(call);
        return;
    }
    struct gi_strips strips = { GI_MEDIAN_STRIP, GI_MEDIAN_PITCH };
    struct gi_planned_space *space = call->temp.data;
    int32_t *columns = (int32_t *)(space + 1);
    struct work work = { .args = args, .out = &call->out, .keys = columns + PITCH, .space = space };
    if (!is_compiled_in(size))
        gi_plan_network(&space->middle, size, size.width * size.height / 2);
    for (int x = 0; x < call->out.width; x += strips.width) {
        work.strip = gi_strip_at(call, strips, x, gi_median_outside(&args->window), columns);
        run_strip(&work);
    }
}
