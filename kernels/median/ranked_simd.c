/* Large windows on the CPU. A tile's pixels are sorted once, and their ranks cut into groups. Going
 * down, each column of windows keeps the group that held its last median, and a count of its pixels
 * in lower groups. The next median is seldom more than a few groups away. */
#include "kernels/median/host.h"
#include "kernels/median/median.h"
#include "kernels/window/window_simd.h"

enum {
    TILE = GI_RANKED_TILE,
    GROUP = GI_RANKED_GROUP,
    SHORTS = 2 * GI_LANES,
    BYTES = 4 * GI_LANES,
    ABSENT = INT16_MAX, /* the group of a pixel that has no rank */
    NOWHERE = 255,      /* a coordinate in no window */
};

typedef int16_t vshort __attribute__((vector_size(BYTES)));
typedef uint8_t vbyte __attribute__((vector_size(BYTES)));

union shorts {
    vshort vectors[TILE / SHORTS];
    int16_t at[TILE];
};

struct work {
    const struct gi_median_args *args;
    struct gi_size size;
    struct gi_strip strip;
    struct gi_ranked_tile *tile;
    const uint64_t *sorted; /* entries: an unsigned key above the row's and the column's byte */
    union shorts group, below, used;
};

/* The bits in which a tile's keys differ. For camera counts, they often fit one digit. */
struct digits {
    uint32_t lowest; /* key, which is taken off them all */
    int shift, count;
};

static unsigned digit_of(struct digits digits, uint64_t entry, int pass)
{
    uint32_t bits = ((uint32_t)(entry >> 32) - digits.lowest) >> digits.shift;
    return bits >> pass * GI_RADIX_BITS & ((1 << GI_RADIX_BITS) - 1);
}

static float pixel_of(uint64_t entry)
{
    return gi_from_signed_key((int32_t)(entry >> 32) ^ INT32_MIN);
}

/* Lists the pixels that are not absent, and returns their count. */
static int read_entries(const struct work *work, int top, int lines)
{
    struct gi_ranked_tile *tile = work->tile;
    int count = 0, length = work->strip.length;
    for (int y = 0; y < lines; y++) {
        gi_strip_read(&work->strip, top + y, tile->line);
        for (int x = 0; x < GI_RANKED_PITCH; x++)
            tile->groups[y][x] = ABSENT;
        for (int x = 0; x < length; x++) {
            uint64_t key = (uint32_t)(gi_signed_key(tile->line[x]) ^ INT32_MIN);
            tile->entries[count] = key << 32 | (unsigned)(y << 8 | x);
            count += !isnan(tile->line[x]);
        }
    }
    return count;
}

static struct digits find_digits(const uint64_t *entries, int count)
{
    uint64_t lowest = UINT64_MAX, highest = 0, differing = 0;
    for (int i = 0; i < count; i++) {
        lowest = GI_MIN(lowest, entries[i]);
        highest = GI_MAX(highest, entries[i]);
        differing |= entries[i] ^ entries[0];
    }
    if (differing >> 32 == 0)
        return (struct digits){ 0 };
    int shift = __builtin_ctzll(differing >> 32);
    int bits = 64 - __builtin_clzll((highest >> 32) - (lowest >> 32)) - shift;
    return (struct digits){ (uint32_t)(lowest >> 32), shift, GI_DIV_UP(bits, GI_RADIX_BITS) };
}

static const uint64_t *radix_sort(struct gi_ranked_tile *tile, int count)
{
    uint64_t *from = tile->entries, *to = from + count;
    const struct digits digits = find_digits(from, count);
    memset(tile->starts, 0, (size_t)digits.count * sizeof *tile->starts);
    for (int i = 0; i < count; i++) {
        uint64_t entry = from[i];
#pragma GCC unroll 4
        for (int pass = 0; pass < GI_RADIX_PASSES; pass++)
            if (pass < digits.count)
                tile->starts[pass][digit_of(digits, entry, pass)]++;
    }
    for (int pass = 0; pass < digits.count; pass++) {
        uint16_t *starts = tile->starts[pass];
        for (int digit = 0, start = 0; digit < 1 << GI_RADIX_BITS; digit++) {
            start += starts[digit];
            starts[digit] = (uint16_t)(start - starts[digit]);
        }
        for (int i = 0; i < count; i++)
            to[starts[digit_of(digits, from[i], pass)]++] = from[i];
        uint64_t *spare = from;
        from = to;
        to = spare;
    }
    return from;
}

static void rank_tile(struct work *work, int top, int lines)
{
    struct gi_ranked_tile *tile = work->tile;
    int count = read_entries(work, top, lines);
    const uint64_t *sorted = work->sorted = radix_sort(tile, count);
    for (int rank = 0; rank < count; rank++) {
        uint8_t x = (uint8_t)sorted[rank], y = (uint8_t)(sorted[rank] >> 8);
        tile->xs[rank] = x;
        tile->ys[rank] = y;
        tile->groups[y][x] = (int16_t)((unsigned)rank / GROUP);
    }
    memset(tile->xs + count, NOWHERE, GROUP);
    memset(tile->ys + count, NOWHERE, GROUP);
}

/* Adds a line to every window's counts, or with a `sign` of -1 takes it out. */
static void count_line(struct work *work, int y, int16_t sign)
{
    for (int v = 0; v < TILE / SHORTS; v++) {
        vshort below = { 0 }, used = { 0 };
        for (int i = 0; i < work->size.width; i++) {
            vshort groups;
            memcpy(&groups, &work->tile->groups[y][v * SHORTS + i], sizeof groups);
            below -= groups < work->group.vectors[v];
            used -= groups < ABSENT;
        }
        work->below.vectors[v] += below * sign;
        work->used.vectors[v] += used * sign;
    }
}

/* A bit for each lane of a comparison's result. */
GI_INLINE uint64_t bits_of(vbyte mask)
{
#if defined(__AVX512F__)
    return _mm512_movepi8_mask((__m512i)mask);
#elif defined(__AVX2__)
    return (uint32_t)_mm256_movemask_epi8((__m256i)mask);
#elif defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)mask);
#else
    uint64_t bits = 0;
    for (int i = 0; i < BYTES; i++)
        bits |= (uint64_t)(mask[i] & 1) << i;
    return bits;
#endif
}

/* A bit for each rank of the group that lies in the window whose corner is (x, y). */
GI_INLINE uint64_t members(const struct work *work, int group, int x, int y)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i += BYTES) {
        vbyte xs, ys;
        memcpy(&xs, &work->tile->xs[group * GROUP + i], sizeof xs);
        memcpy(&ys, &work->tile->ys[group * GROUP + i], sizeof ys);
        bits |= bits_of((vbyte)((xs - (uint8_t)x <= (uint8_t)(work->size.width - 1)) &
                                (ys - (uint8_t)y <= (uint8_t)(work->size.height - 1))))
                << i;
    }
    return bits;
}

/* The place of the set bit that has `skipped` set bits below it. */
GI_INLINE int place_of_bit(uint64_t bits, int skipped)
{
#ifdef __AVX512F__ /* every such processor has a fast pdep, unlike some with only AVX2 */
    uint64_t bit;
    __asm__("pdep %2, %1, %0" : "=r"(bit) : "r"(UINT64_C(1) << skipped), "r"(bits));
    return __builtin_ctzll(bit);
#else
    int place = 0;
#pragma GCC unroll 6
    for (int half = 32; half > 0; half /= 2) {
        int count = __builtin_popcountll(bits >> place & ((UINT64_C(1) << half) - 1));
        int is_above = -(count <= skipped);
        skipped -= count & is_above;
        place += half & is_above;
    }
    return place;
#endif
}

/* The window's pixel of the given rank, to whose group its column moves. */
GI_INLINE float seek(struct work *work, int x, int y, int rank)
{
    int group = work->group.at[x], below = work->below.at[x];
    int step = below > rank ? -1 : 1, falls = step >> 1;
    uint64_t bits;
    for (group += falls;; group += step) {
        bits = members(work, group, x, y);
        int count = __builtin_popcountll(bits);
        below -= count & falls;
        if ((unsigned)(rank - below) < (unsigned)count)
            break;
        below += count & ~falls;
    }
    work->group.at[x] = (int16_t)group;
    work->below.at[x] = (int16_t)below;
    return pixel_of(work->sorted[group * GROUP + place_of_bit(bits, rank - below)]);
}

static void finish_row(struct work *work, int line, int y, float *result)
{
    const struct gi_strip *strip = &work->strip;
    int own_y = y - gi_window_lead(&work->args->window, work->size.height) + work->size.height / 2;
    const float *own = gi_plane_row(strip->in, own_y);
    own += strip->left + work->size.width / 2;
    for (int x = 0; x < strip->width; x++) {
        struct gi_middle middle = { .used = work->used.at[x], .own = own[x] };
        if (middle.used > 0)
            middle.low = seek(work, x, line, (middle.used - 1) / 2);
        if (middle.used > 0 && middle.used % 2 == 0)
            middle.high = seek(work, x, line, middle.used / 2);
        result[x] = gi_median_result(work->args, strip->in, strip->x + x, y, middle);
    }
}

static void run_tile(struct work *work, const struct gi_plane *out, int y, int rows)
{
    int reach = work->size.height - 1;
    rank_tile(work, y - gi_window_lead(&work->args->window, work->size.height), rows + reach);
    work->group = work->below = work->used = (union shorts){ 0 };
    for (int line = 0; line < reach; line++)
        count_line(work, line, 1);
    for (int line = 0; line < rows; line++) {
        count_line(work, line + reach, 1);
        finish_row(work, line, y + line, (float *)gi_plane_row(out, y + line) + work->strip.x);
        count_line(work, line, -1);
    }
}

void GI_SIMD_NAME(gi_ranked_median)(const struct gi_call *call)
{
    const struct gi_median_args *args = call->args;
    struct work work = { .args = args, .size = args->window.size, .tile = call->temp.data };
    struct gi_strips strips = { TILE, GI_RANKED_PITCH };
    int end = call->out.rows.first + call->out.rows.count;
    for (int y = call->out.rows.first; y < end; y += TILE)
        for (int x = 0; x < call->out.width; x += TILE) {
            work.strip =
                gi_strip_at(call, strips, x, gi_median_outside(&args->window), work.tile->columns);
            run_tile(&work, &call->out, y, GI_MIN(end - y, TILE));
        }
}
