#include "kernels/register/correlator.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/geometry/bin.h"
#include "kernels/register/clean.h"
#include "kernels/register/tiles.h"

#define BACKGROUND_SIGMA 8.0
#define BANDWIDTH 0.15        /* in cycles a pixel; aliasing spoils what is much finer */
#define BINNED_BANDWIDTH 0.25 /* binning has filtered it already */
#define OUTLYING_ENERGY 0.1   /* the share from which outliers matter */
#define UNFADED_SHARE 0.7     /* of a tile's pixels, in effect */
/* The fade pulls a shift back by a small part of the distance between them. */
#define SETTLED 0.02
#define SETTLED_IF_BINNED 0.2

enum {
    TILE_SIDE = 256,
    BIN_2_FROM = 512, /* pixels on the shorter side */
    BIN_4_FROM = 1536,
    MOST_CUTS = 3,
    CACHED_ROWS = 4 * GI_BACKGROUND_BLOCK,
    /* How many tiles are transformed at once changes no result. */
    TILES_AT_ONCE_ON_DEVICE = 64,
    TILES_AT_ONCE_A_THREAD = 2,
};

static struct gi_comparer prepare_comparer(struct gi_scratch *scratch, struct gi_size frame,
                                           struct gi_size tile, int binning)
{
    struct gi_comparer comparer = {
        .fft = gi_fft_prepare(scratch, (struct gi_extent){ tile.width, tile.height, 1 }),
        .tile = tile,
        .grid = { GI_DIV_UP(frame.width, tile.width), GI_DIV_UP(frame.height, tile.height) },
    };
    int at_once =
        scratch->on_device ? TILES_AT_ONCE_ON_DEVICE : TILES_AT_ONCE_A_THREAD * scratch->threads;
    at_once = GI_MIN(at_once, comparer.grid.width * comparer.grid.height);
    struct gi_size padded = { comparer.fft.size.width, comparer.fft.size.height };
    /* The search also puts its map here. */
    comparer.tiles = scratch->plane(
        scratch, (struct gi_size){ padded.width, padded.height * at_once }, sizeof(float));
    for (int side = 0; side < 2; side++)
        comparer.spectra[side] = gi_fft_spectra(scratch, &comparer.fft, at_once);
    comparer.cross = gi_cross_spectrum_prepare(scratch, padded);
    comparer.cross.background_pixels = BACKGROUND_SIGMA / binning;
    comparer.cross.bandwidth_cycles = binning > 1 ? BINNED_BANDWIDTH : BANDWIDTH;
    comparer.sums = scratch->plane(
        scratch, (struct gi_size){ (int)comparer.cross.row_floats, padded.height }, sizeof(float));
    comparer.sums.width = padded.width + 2;
    return comparer;
}

void gi_correlator_prepare(struct gi_scratch *scratch, struct gi_size size,
                           struct gi_correlator *work)
{
    struct gi_size blocks = { size.width / GI_BACKGROUND_BLOCK, size.height / GI_BACKGROUND_BLOCK };
    work->clean = scratch->plane(scratch, size, sizeof(float));
    work->blocks = scratch->plane(scratch, blocks, sizeof(float));
    work->background = scratch->plane(scratch, blocks, sizeof(float));
    work->blur =
        gi_blur_prepare(scratch, blocks, BACKGROUND_SIGMA / GI_BACKGROUND_BLOCK,
                        (struct gi_window){ .border = GI_BORDER_SHRINK, .nan = GI_NAN_FILL });
    scratch->temp(scratch, &gi_bin_kernel,
                  &(struct gi_bin_args){ .size = { GI_BACKGROUND_BLOCK, GI_BACKGROUND_BLOCK } },
                  size, blocks.height); /* no binning is larger */
    scratch->temp(scratch, &gi_detail_kernel, NULL, size, size.height);

    int shorter = GI_MIN(size.width, size.height);
    work->binning = shorter >= BIN_4_FROM ? 4 : shorter >= BIN_2_FROM ? 2 : 1;
    struct gi_size binned = { size.width / work->binning, size.height / work->binning };
    for (int side = 0; side < 2; side++) {
        work->binned[side] = work->detail[side] = scratch->plane(scratch, size, sizeof(float));
        if (work->binning > 1)
            work->binned[side] = scratch->plane(scratch, binned, sizeof(float));
    }
    struct gi_size tile = { GI_MIN(size.width, TILE_SIDE), GI_MIN(size.height, TILE_SIDE) };
    work->refining = prepare_comparer(scratch, size, tile, 1);
    work->search = prepare_comparer(scratch, binned, binned, work->binning);
    struct gi_size map = work->search.cross.size;
    work->fetched = gi_fetch_prepare(scratch, map);
    work->whitened =
        scratch->host(scratch, (size_t)(map.width + 2) * (size_t)map.height * sizeof(float));
}

/* To within an eighth, from a histogram of the floats' leading bits. Zeros stand for missing
 * pixels, and do not count. */
static struct gi_magnitudes survey_magnitudes(const struct gi_plane *plane)
{
    enum { SHIFT = 20, BINS = 0x7f800000 >> SHIFT };
    size_t counts[BINS + 1] = { 0 };
    for (int y = 0; y < plane->height; y++) {
        const float *row = gi_plane_row(plane, y);
        for (int x = 0; x < plane->width; x++)
            counts[GI_MIN(gi_float_bits(fabsf(row[x])) >> SHIFT, BINS)]++;
    }
    size_t half = ((size_t)plane->width * (size_t)plane->height - counts[0] + 1) / 2;
    uint32_t bin = 0;
    for (size_t below = 0; below < half;)
        below += counts[++bin];
    float median = gi_float_from_bits(bin << SHIFT);
    double energy = 0, outlying = 0;
    for (bin = 1; bin < BINS; bin++) {
        double magnitude = gi_float_from_bits(bin << SHIFT);
        energy += (double)counts[bin] * magnitude * magnitude;
        if (magnitude > GI_OUTLIER_CLIP * median)
            outlying += (double)counts[bin] * magnitude * magnitude;
    }
    return (struct gi_magnitudes){ median, outlying > OUTLYING_ENERGY * energy };
}

static struct gi_plane some_rows(struct gi_plane plane, int first, int count)
{
    plane.data = gi_plane_row(&plane, first);
    plane.rows = (struct gi_rows){ first, GI_MIN(count, plane.height - first) };
    return plane;
}

/* Launches a kernel, and bins its output. A lone thread does both a band at a time, in its cache.
 */
static void launch_and_bin(struct gi_frame_call *call, const struct gi_kernel *kernel,
                           struct gi_call launch, struct gi_plane binned, int binning)
{
    struct gi_plane out = launch.out;
    int band = call->on_device || call->threads > 1 ? out.height : CACHED_ROWS;
    for (int top = 0; top < out.height; top += band) {
        launch.out = some_rows(out, top, band);
        call->launch(call, kernel, &launch);
        if (binning > 1 && top / binning < binned.height)
            gi_launch_on_plane(call, &gi_bin_kernel,
                               &(struct gi_bin_args){ .size = { binning, binning } },
                               some_rows(binned, top / binning, band / binning), out);
    }
}

/* False if there is none. */
static bool extract_detail(struct gi_frame_call *call, const struct gi_image *image, int side)
{
    struct gi_correlator *work = call->work;
    struct gi_plane detail = work->detail[side], binned = work->binned[side];
    struct gi_call despike = { .args = &(struct gi_despike_args){ .spares_stars = false },
                               .in = { gi_sum_channels(call, image, detail, work->clean) },
                               .in_count = 1,
                               .out = work->clean };
    launch_and_bin(call, &gi_despike_kernel, despike, work->blocks, GI_BACKGROUND_BLOCK);
    gi_blur_run(call, &work->blur, work->background, work->blocks);
    struct gi_call subtract = { .in = { work->clean, work->background },
                                .in_count = 2,
                                .out = detail };
    launch_and_bin(call, &gi_detail_kernel, subtract, binned, work->binning);
    if (!gi_fetch_plane(call, &binned, work->fetched))
        return false;
    work->magnitudes[side] = survey_magnitudes(&binned);
    return isfinite(1 / work->magnitudes[side].median);
}

bool gi_correlator_begin(struct gi_frame_call *call, const struct gi_image *reference,
                         const struct gi_image *frame)
{
    struct gi_correlator *work = call->work;
    gi_blur_begin(call, &work->blur);
    gi_fft_begin(call, &work->search.fft);
    gi_fft_begin(call, &work->refining.fft);
    gi_cross_spectrum_begin(&work->search.cross);
    gi_cross_spectrum_begin(&work->refining.cross);
    return extract_detail(call, reference, 0) && extract_detail(call, frame, 1);
}

/* Spreads tiles over the part of an axis that the frames share. They may overlap each other. */
static struct gi_tile_axis tile_axis(int length, int tile, int count, double shift, int side)
{
    int whole = (int)rint(shift), overlap = length - abs(whole);
    struct gi_tile_axis axis = { .start = GI_MAX(side ? whole : -whole, 0),
                                 .length = GI_MIN(tile, overlap),
                                 .fade_offset = side ? (float)(shift - whole) : 0 };
    axis.step = count > 1 ? (overlap - axis.length) / (count - 1) : 0;
    return axis;
}

static void transform_tiles(struct gi_frame_call *call, const struct gi_comparer *comparer,
                            const struct gi_tiles_args *args, struct gi_plane frame,
                            struct gi_volume spectra)
{
    struct gi_volume tiles = { comparer->tiles, comparer->tiles.pitch * (size_t)args->y.length,
                               args->tiles.count };
    tiles.plane.width = args->x.length;
    tiles.plane.height = tiles.plane.rows.count = args->y.length * tiles.depth;
    gi_launch_on_plane(call, &gi_tiles_kernel, args, tiles.plane, frame);
    tiles.plane.height = tiles.plane.rows.count = args->y.length;
    spectra.depth = tiles.depth;
    gi_fft_forward(call, &comparer->fft, spectra, tiles);
}

static void add_cross_spectra(struct gi_frame_call *call, const struct gi_comparer *comparer,
                              struct gi_span tiles)
{
    struct gi_call sum = {
        .args = &(struct gi_cross_spectrum_args){ .continues = tiles.first > 0 },
        .in = { comparer->spectra[0].plane, comparer->spectra[1].plane },
        .in_count = 2,
        .out = comparer->sums,
        .depth = tiles.count,
        .frame_rows = (int)(comparer->spectra[0].slice_stride / comparer->spectra[0].plane.pitch),
    };
    call->launch(call, &gi_cross_spectrum_kernel, &sum);
}

/* Fills the comparer's cross-spectrum. The frame's tiles are cut `shift` from the reference's,
 * rounded to whole pixels. Gives what `wait` does. */
static bool compare(struct gi_frame_call *call, struct gi_comparer *comparer,
                    const struct gi_plane *frames, struct gi_point shift, double clip)
{
    const struct gi_correlator *work = call->work;
    struct gi_size tile = comparer->tile, grid = comparer->grid;
    int count = grid.width * grid.height, at_once = comparer->spectra[0].depth;
    for (int first = 0; first < count; first += at_once) {
        struct gi_span tiles = { first, GI_MIN(at_once, count - first) };
        for (int side = 0; side < 2; side++) {
            struct gi_tiles_args args = {
                .x = tile_axis(frames->width, tile.width, grid.width, shift.x, side),
                .y = tile_axis(frames->height, tile.height, grid.height, shift.y, side),
                .tiles_across = grid.width,
                .tiles = tiles,
                .gain = 1 / work->magnitudes[side].median,
                .limit = (float)clip,
            };
            transform_tiles(call, comparer, &args, frames[side], comparer->spectra[side]);
        }
        add_cross_spectra(call, comparer, tiles);
    }
    call->download(call, comparer->cross.sums, comparer->sums,
                   comparer->cross.row_floats * sizeof(float));
    if (!call->wait(call))
        return false;
    gi_cross_spectrum_survey(&comparer->cross);
    return true;
}

struct gi_peak gi_correlator_search(struct gi_frame_call *call, double clip, double max_shift)
{
    struct gi_correlator *work = call->work;
    struct gi_comparer *comparer = &work->search;
    if (!compare(call, comparer, work->binned, (struct gi_point){ 0, 0 }, clip))
        return (struct gi_peak){ 0 };
    gi_cross_spectrum_whiten(&comparer->cross, work->whitened);
    struct gi_plane map = comparer->tiles;
    call->upload(call, comparer->spectra[0].plane, work->whitened,
                 (size_t)comparer->sums.width * sizeof(float));
    gi_fft_inverse(call, &comparer->fft, gi_volume_of(map), comparer->spectra[0]);
    if (!gi_fetch_plane(call, &map, work->fetched))
        return (struct gi_peak){ 0 };
    return gi_find_peak(&map, work->binning, max_shift);
}

static double distance_between(struct gi_point a, struct gi_point b)
{
    return GI_MAX(fabs(a.x - b.x), fabs(a.y - b.y));
}

/* Cuts the tiles again until the shift settles. */
struct gi_refined gi_correlator_refine(struct gi_frame_call *call, double clip,
                                       struct gi_point start)
{
    struct gi_correlator *work = call->work;
    const struct gi_cross_spectrum *cross = &work->refining.cross;
    struct gi_point shift = start, fraction;
    double roundness = 0;
    for (int cut = 0; cut < MOST_CUTS; cut++) {
        struct gi_point whole = { rint(shift.x), rint(shift.y) }, before = shift;
        fraction = (struct gi_point){ shift.x - whole.x, shift.y - whole.y };
        if (work->clean.width - fabs(whole.x) < GI_LEAST_CORRELATED_SIDE / 2.0 ||
            work->clean.height - fabs(whole.y) < GI_LEAST_CORRELATED_SIDE / 2.0 ||
            !compare(call, &work->refining, work->detail, shift, clip * work->binning))
            return (struct gi_refined){ 0 };
        roundness = gi_cross_spectrum_climb(cross, &fraction);
        if (roundness == 0)
            return (struct gi_refined){ 0 };
        shift = (struct gi_point){ whole.x + fraction.x, whole.y + fraction.y };
        if (distance_between(shift, before) < (work->binning > 1 ? SETTLED_IF_BINNED : SETTLED))
            break;
    }
    double overlap = (work->clean.width - fabs(shift.x)) * (work->clean.height - fabs(shift.y));
    return (
        struct gi_refined){ distance_between(shift, start) <= work->binning + 1, shift, roundness,
                            gi_cross_spectrum_agreement(cross, fraction, UNFADED_SHARE * overlap) };
}
