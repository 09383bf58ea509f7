#include "core/compare/images.h"

#include "core/base/memory.h"
#include "core/base/threads.h"
#include "core/compare/pictures.h"
#include "core/compare/row_walk.h"
#include "core/compare/tables.h"
#include "core/meta/georeference.h"
#include "core/meta/wcs.h"

/* Work is split by file size alone, so that sums do not depend on the number of threads. */
enum { PIECE_SAMPLES = 4 << 20 };

struct piece {
    struct gi_stretch stretch;
    struct gi_tally tally;
};

struct work {
    struct gi_image_file files[2]; /* the result, then the reference */
    struct gi_comparison *comparison;
    struct piece *pieces;
    size_t piece_count;
    atomic_bool *bad_pages;
    atomic_bool bytes_differ, failed;
    struct gi_error err; /* set by the thread that sets `failed` */
};

/* Describes how the shapes differ, or returns NULL. */
static char *describe_misfit(const struct gi_image_file *result,
                             const struct gi_image_file *reference)
{
    if (result->page_count != reference->page_count)
        return gi_sprintf("it has %d frame%s, and the reference has %d", result->page_count,
                          gi_plural((uint64_t)result->page_count), reference->page_count);
    for (int page = 0; page < result->page_count; page++) {
        struct gi_shape a = result->pages[page].shape, b = reference->pages[page].shape;
        if (a.width != b.width || a.height != b.height)
            return gi_sprintf("page %d has the size %dx%d, and the reference has %dx%d", page,
                              a.width, a.height, b.width, b.height);
        if (a.channels != b.channels)
            return gi_sprintf("page %d has %d channel%s, and the reference has %d", page,
                              a.channels, gi_plural((uint64_t)a.channels), b.channels);
    }
    return NULL;
}

/* Those that a format always applies are in the compared values already. */
static struct gi_scale pending_scale(const struct gi_page *page, int channel)
{
    return page->scales && page->scaling != GI_SCALE_ALWAYS ? page->scales[channel]
                                                            : gi_scale_of(1, 0);
}

/* Only tags that the reference has count, since references made by 0.1.0 never have them. */
static bool is_shown_like(const struct gi_page *result, const struct gi_page *reference)
{
    static const struct gi_page_tags plain;
    const struct gi_page_tags *found = result->tags ? result->tags : &plain;
    const struct gi_page_tags *wanted = reference->tags ? reference->tags : &plain;
    return (!wanted->orientation || found->orientation == wanted->orientation) &&
           (wanted->colours == GI_PLAIN_COLOURS || found->colours == wanted->colours);
}

/* Describes how the pages' metadata differ, or returns NULL. */
static char *describe_drift(const char *name, const struct gi_page *a, const struct gi_page *b)
{
    for (int channel = 0; channel < a->shape.channels && (a->scales || b->scales); channel++)
        if (!gi_scales_equal(pending_scale(a, channel), pending_scale(b, channel)))
            return gi_sprintf("%s: the scale or offset differs from the reference's, and stored "
                              "values were compared",
                              name);
    if (!gi_geo_agree(a->tags, b->tags, (struct gi_size){ a->shape.width, a->shape.height }))
        return gi_sprintf("%s: the georeferencing differs from the reference's", name);
    if (!is_shown_like(a, b))
        return gi_sprintf("%s: the orientation or colour space differs from the reference's, and "
                          "stored values were compared",
                          name);
    struct gi_resolution resolutions[] = { gi_page_resolution(a), gi_page_resolution(b) };
    struct gi_quantity size[2], expected[2];
    gi_pixel_size(a->hyperstack, &resolutions[0], size);
    gi_pixel_size(b->hyperstack, &resolutions[1], expected);
    if (gi_quantities_agree(&size[0], &expected[0]) && gi_quantities_agree(&size[1], &expected[1]))
        return a->hyperstack && b->hyperstack &&
                       !gi_quantities_agree(&a->hyperstack->z_spacing, &b->hyperstack->z_spacing)
                   ? gi_sprintf("%s: the z spacing differs from the reference's", name)
                   : NULL;
    char *found = gi_pixel_size_label(size), *wanted = gi_pixel_size_label(expected);
    char *text =
        gi_sprintf("%s: the pixel size is %s, and the reference's is %s", name, found, wanted);
    free(found);
    free(wanted);
    return text;
}

static void cut_into_pieces(struct work *work)
{
    struct piece *piece = NULL;
    int64_t room = 0;
    for (int page = 0; page < work->files->page_count; page++) {
        const struct gi_page *a = &work->files[0].pages[page], *b = &work->files[1].pages[page];
        int64_t row_samples = (int64_t)a->shape.width * a->shape.channels;
        int64_t block = GI_MAX(a->block_rows, b->block_rows);
        for (int y = 0; y < a->shape.height;) {
            if (room <= 0) {
                piece = GI_APPEND(work->pieces, work->piece_count);
                *piece = (struct piece){ { page, y, 0, 0 }, gi_tally_empty };
                room = PIECE_SAMPLES;
            }
            int64_t wanted = GI_ROUND_UP(GI_DIV_UP(room, row_samples), block);
            int rows = (int)GI_MIN(wanted, a->shape.height - y);
            room -= rows * row_samples;
            y += rows;
            piece->stretch.last_page = page;
            piece->stretch.end_row = y;
        }
    }
}

static bool stored_alike(const struct gi_page *a, const struct gi_page *b)
{
    return a->type == b->type && a->has_nodata == b->has_nodata &&
           memcmp(&a->nodata, &b->nodata, sizeof a->nodata) == 0;
}

struct visit {
    struct work *work;
    struct gi_tally *tally;
};

static bool match_bytes(void *context, struct gi_row_pair *pair)
{
    struct work *work = ((struct visit *)context)->work;
    const struct gi_page *page = pair->result.page;
    if (!stored_alike(page, pair->reference.page) ||
        memcmp(pair->result.samples, pair->reference.samples,
               gi_row_bytes(page->shape, page->type)) != 0)
        work->bytes_differ = true;
    return !work->bytes_differ;
}

static bool tally_samples(void *context, struct gi_row_pair *pair)
{
    struct visit *visit = context;
    uint64_t bad_before = visit->tally->bad;
    gi_tally_row(visit->tally, &visit->work->comparison->tolerance, pair);
    if (visit->tally->bad > bad_before)
        visit->work->bad_pages[pair->page] = true;
    return true;
}

static void walk_piece(struct work *work, size_t number, gi_row_visit *visit_row)
{
    struct piece *piece = &work->pieces[number];
    struct gi_tally tally = gi_tally_empty; /* a local copy avoids false sharing */
    struct gi_error err;
    if (!work->failed &&
        !gi_walk_rows(work->files, piece->stretch, visit_row, &(struct visit){ work, &tally },
                      &err) &&
        !atomic_exchange(&work->failed, true))
        work->err = err;
    piece->tally = tally;
}

static void match_piece(void *context, size_t number)
{
    if (!((struct work *)context)->bytes_differ)
        walk_piece(context, number, match_bytes);
}

static void tally_piece(void *context, size_t number)
{
    walk_piece(context, number, tally_samples);
}

/* The PSNR's peak: the range of an integer type, or else of the reference's values. */
static double peak_of(const struct gi_page *reference, const struct gi_tally *tally)
{
    if (!gi_sample_traits[reference->type].is_float)
        return ldexp(1, reference->bits) - 1;
    double span = tally->reference_max - tally->reference_min;
    return span == 0 ? fabs(tally->reference_max) : span;
}

static void sum_up(const struct work *work)
{
    struct gi_comparison *comparison = work->comparison;
    struct gi_tally *tally = &comparison->tally;
    for (size_t i = 0; i < work->piece_count; i++)
        gi_tally_merge(tally, &work->pieces[i].tally);
    comparison->page_count = work->files->page_count;
    tally->samples = 0;
    for (int page = 0; page < comparison->page_count; page++) {
        struct gi_shape shape = work->files->pages[page].shape;
        tally->samples += gi_row_bytes(shape, GI_UINT8) * (uint64_t)shape.height;
        comparison->bad_page_count += work->bad_pages[page];
    }
    comparison->peak = peak_of(work->files[1].pages, tally);
    gi_comparison_judge(comparison);
}

static bool compare_files(struct gi_comparing *comparing, int threads, struct work *work)
{
    char *misfit = describe_misfit(&work->files[0], &work->files[1]);
    if (misfit) {
        gi_comparison_settle(work->comparison, GI_FOUND_MISSHAPEN, misfit);
        return true;
    }
    struct gi_comparison *comparison = work->comparison;
    if (!gi_wcs_agree(work->files[0].pages->cards, work->files[1].pages->cards))
        comparison->warning = gi_sprintf(
            "%s: the world coordinate system differs from the reference's", comparison->name);
    for (int page = 0; page < work->files->page_count && !comparison->warning; page++)
        comparison->warning = describe_drift(comparison->name, &work->files[0].pages[page],
                                             &work->files[1].pages[page]);
    cut_into_pieces(work);
    work->bad_pages = GI_NEW(atomic_bool, (size_t)work->files->page_count);
    /* Most results are identical to their references, and memcmp shows that far sooner. */
    gi_parallel_for(threads, work->piece_count, match_piece, work);
    if (work->bytes_differ)
        gi_parallel_for(threads, work->piece_count, tally_piece, work);
    if (work->failed)
        return false;
    sum_up(work);
    return gi_comparison_passed(work->comparison) ||
           gi_picture_failure(comparing, work->files, work->bad_pages, work->comparison,
                              &work->err);
}

static bool probe(const struct gi_comparing *comparing, const char *path,
                  struct gi_image_file *file, struct gi_error *err)
{
    const struct gi_format *format = gi_format_of_path(path);
    bool is_plain = format && !format->reads_datasets;
    return gi_image_file_probe_dataset(path, is_plain ? NULL : comparing->dataset, file, err);
}

void gi_compare_images(struct gi_comparing *comparing, int threads, const char *result_path,
                       struct gi_comparison *comparison)
{
    struct work work = { .comparison = comparison };
    const struct gi_format *format = gi_format_of_path(comparison->result);
    if (format && format->table) {
        gi_compare_tables(format->table, result_path, comparison);
        return;
    }
    if (!probe(comparing, result_path, &work.files[0], &work.err) ||
        !probe(comparing, comparison->reference, &work.files[1], &work.err) ||
        !compare_files(comparing, threads, &work))
        gi_comparison_fail(comparison, &work.err);
    gi_image_file_free(&work.files[0]);
    gi_image_file_free(&work.files[1]);
    free(work.bad_pages);
    free(work.pieces);
}
