/* Large windows on a GPU. A block sorts a tile's pixels once. Going down a piece of a column, each
 * thread keeps the rank of its last median and a count of its window's pixels below that, and walks
 * along the ranks from there to the next median. */
#include "kernels/median/job.cuh"

enum {
    THREADS = 256,
    MOST_PIXELS = 8192, /* with a key and a place each, the 48 KB that any block may have */
    ABSENT = 0xffff,    /* as a rank or a place */
};

struct tiling {
    gi_size out, in;
    int room;  /* a power of two, for all the input's pixels */
    int piece; /* output rows of a thread */
};

/* The smallest tile of which about half is output, or else the largest. */
static tiling tiling_for(gi_size size)
{
    tiling tile = {};
    for (tile.room = 2048;; tile.room *= 2) {
        tile.out.width = 32;
        tile.in.width = tile.out.width + size.width - 1;
        tile.in.height = min(tile.room / tile.in.width, 128);
        tile.out.height = tile.in.height - size.height + 1;
        if (tile.room == MOST_PIXELS || 5 * tile.out.width * tile.out.height >= 2 * tile.room)
            break;
    }
    tile.piece = GI_DIV_UP(tile.out.height, THREADS / tile.out.width);
    return tile;
}

/* A place has the row within the tile in its high byte, and the column in its low. */
template <class Reads>
static __device__ float pixel_at(const gi_source &source, int2 corner, int place)
{
    int row = gi_border_row(source.border, &source.plane, corner.y + (place >> 8));
    if (row == GI_OUTSIDE)
        return source.outside;
    return gi_border_pixel<Reads>(source, corner.x + (place & 255), row);
}

static __device__ void bitonic_sort(int32_t *keys, uint16_t *places, int room)
{
    for (int run = 2; run <= room; run *= 2)
        for (int gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
#pragma unroll 4
            for (int i = threadIdx.x; i < room / 2; i += THREADS) {
                int low = i + (i & -gap), high = low + gap;
                int32_t first = keys[low], second = keys[high];
                if (low & run ? first >= second : first <= second)
                    continue;
                uint16_t place = places[low];
                keys[low] = second;
                keys[high] = first;
                places[low] = places[high];
                places[high] = place;
            }
        }
    __syncthreads();
}

struct sliding_window {
    const uint16_t *ranks, *places;
    int pitch;
    gi_size size;
    int x, y;               /* its corner in the tile */
    int pivot, below, used; /* `below` of its pixels have ranks under the pivot */

    __device__ void count_line(int line, int sign)
    {
        for (int i = 0; i < size.width; i++) {
            int rank = ranks[line * pitch + x + i];
            below += rank < pivot ? sign : 0;
            used += rank != ABSENT ? sign : 0;
        }
    }

    __device__ bool holds(int rank) const
    {
        int place = places[rank];
        return ((unsigned)((place & 255) - x) < (unsigned)size.width) &
               ((unsigned)((place >> 8) - y) < (unsigned)size.height);
    }

    /* The place of its pixel of the given rank. One loop for both ways keeps a warp together. */
    __device__ int seek(int rank)
    {
        bool falls = below > rank;
        int step = falls ? -1 : 1, to_pass = falls ? below - rank : rank - below + 1;
        for (pivot -= !falls; to_pass > 0; to_pass -= holds(pivot))
            pivot += step;
        below = rank;
        return places[pivot];
    }
};

template <class Reads>
static __global__ void __launch_bounds__(THREADS)
    ranked_kernel(const __grid_constant__ gi_median_job job, tiling tile)
{
    extern __shared__ int32_t keys[];
    uint16_t *places = (uint16_t *)(keys + tile.room), *ranks = (uint16_t *)keys;
    gi_size size = job.args.window.size;
    int2 origin = gi_median_origin(job.out, tile.out);
    int2 corner = make_int2(origin.x - job.lead.width, origin.y - job.lead.height);
    int lines = min(job.out.rows.first + job.out.rows.count - origin.y, tile.out.height);
    int pixels = tile.in.width * (lines + size.height - 1);

    for (int i = threadIdx.x; i < tile.room; i += THREADS) {
        int place = i / tile.in.width << 8 | i % tile.in.width;
        keys[i] =
            i < pixels ? gi_median_key(pixel_at<Reads>(job.source, corner, place)) : GI_LAST_KEY;
        places[i] = keys[i] == GI_LAST_KEY ? ABSENT : place;
    }
    bitonic_sort(keys, places, tile.room);
    for (int i = threadIdx.x; i < pixels; i += THREADS)
        ranks[i] = ABSENT;
    __syncthreads();
    for (int rank = threadIdx.x; rank < pixels; rank += THREADS)
        if (int place = places[rank]; place != ABSENT)
            ranks[(place >> 8) * tile.in.width + (place & 255)] = rank;
    __syncthreads();

    int column = threadIdx.x % tile.out.width, first = threadIdx.x / tile.out.width * tile.piece;
    int x = origin.x + column;
    if (x >= job.out.width || first >= lines)
        return;
    sliding_window window = { ranks, places, tile.in.width, size, column, first, pixels / 2, 0, 0 };
    for (int line = first; line < first + size.height - 1; line++)
        window.count_line(line, 1);
    for (; window.y < min(first + tile.piece, lines); window.y++) {
        window.count_line(window.y + size.height - 1, 1);
        int own = (window.y + size.height / 2) << 8 | (column + size.width / 2);
        gi_middle middle = { window.used, 0, 0, pixel_at<Reads>(job.source, corner, own) };
        if (middle.used > 0)
            middle.low = pixel_at<Reads>(job.source, corner, window.seek((middle.used - 1) / 2));
        if (middle.used > 0 && middle.used % 2 == 0)
            middle.high = pixel_at<Reads>(job.source, corner, window.seek(middle.used / 2));
        int y = origin.y + window.y;
        *job.result_at(x, y) = gi_median_result(&job.args, &job.source.plane, x, y, middle);
        window.count_line(window.y, -1);
    }
}

void gi_ranked_median_cuda(const gi_call *call, const gi_median_job &job)
{
    tiling tile = tiling_for(job.args.window.size);
    size_t shared = tile.room * (sizeof(int32_t) + sizeof(uint16_t));
    auto kernel =
        gi_reads_textures(call) ? ranked_kernel<gi_texture_reads> : ranked_kernel<gi_global_reads>;
    kernel<<<gi_median_blocks(job.out, tile.out), THREADS, shared, (cudaStream_t)call->stream>>>(
        job, tile);
}
