/* libtiff and libpng decode what the writer makes, so they vouch for its predictors and layout. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/base/threads.h"
#include "core/formats/reader.h"
#include "core/formats/writer.h"
#include "core/fs/file_bytes.h"

enum { ROOMY = 64 << 20 };

struct job {
    struct gi_layout layout;
    char *path;
    int fd;
    struct gi_writer *writer;
    bool backwards;
    atomic_int failures;
    struct gi_error failure; /* the first */
};

static uint8_t byte_at(int page, size_t at)
{
    return (uint8_t)((at + (size_t)page) * 2654435761u >> (at % 3 ? 29 : 13));
}

static void start(struct job *job, struct gi_layout layout, size_t reorder_bytes)
{
    struct gi_error err;
    *job = (struct job){ .layout = layout };
    job->path = gi_sprintf("%s/gpuimg-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    job->fd = mkstemp(job->path);
    job->writer = gi_writer_open(job->fd, job->path, &layout, reorder_bytes, &err);
    assert_non_null(job->writer);
}

static void end(struct job *job)
{
    gi_writer_free(job->writer);
    close(job->fd);
    unlink(job->path);
    free(job->path);
}

static int band_rows(const struct gi_layout *layout, int page)
{
    return GI_ROUND_UP(50, gi_layout_row_step(layout, page));
}

static size_t count_bands(const struct gi_layout *layout, int pages)
{
    size_t bands = 0;
    for (int page = 0; page < pages; page++)
        bands += (size_t)GI_DIV_UP(layout->shapes[page].height, band_rows(layout, page));
    return bands;
}

static void write_band(void *context, size_t band)
{
    struct job *job = context;
    const struct gi_layout *layout = &job->layout;
    if (job->backwards)
        band = count_bands(layout, layout->page_count) - 1 - band;
    int page = 0;
    while (count_bands(layout, page + 1) <= band)
        page++;
    struct gi_rows rows = { (int)(band - count_bands(layout, page)) * band_rows(layout, page), 0 };
    rows.count = GI_MIN(band_rows(layout, page), layout->shapes[page].height - rows.first);
    size_t row_bytes = gi_row_bytes(layout->shapes[page], layout->type);
    uint8_t *samples = gi_alloc((size_t)rows.count, row_bytes);
    for (size_t i = 0; i < (size_t)rows.count * row_bytes; i++)
        samples[i] = byte_at(page, (size_t)rows.first * row_bytes + i);
    struct gi_error err;
    if (!gi_writer_write(job->writer, page, rows, samples, &err) && job->failures++ == 0)
        job->failure = err;
    free(samples);
}

static bool write_all(struct job *job, int threads)
{
    struct gi_error err;
    gi_parallel_for(threads, count_bands(&job->layout, job->layout.page_count), write_band, job);
    return gi_writer_finish(job->writer, &err);
}

static void expect_rows(struct gi_reader *reader, int page, struct gi_rows rows, size_t row_bytes)
{
    struct gi_error err;
    uint8_t *samples = gi_alloc((size_t)rows.count, row_bytes);
    assert_true(gi_reader_read(reader, page, rows, samples, &err));
    for (size_t i = 0; i < (size_t)rows.count * row_bytes; i++)
        if (samples[i] != byte_at(page, (size_t)rows.first * row_bytes + i))
            fail_msg("page %d: byte %zu after row %d differs", page, i, rows.first);
    free(samples);
}

static void expect_content(const struct job *job)
{
    struct gi_image_file file;
    struct gi_error err;
    assert_true(gi_image_file_probe(job->path, &file, &err));
    assert_int_equal(file.page_count, job->layout.page_count);
    struct gi_reader *reader = gi_reader_open(&file, &err);
    for (int page = file.page_count - 1; page >= 0; page--) {
        struct gi_shape shape = job->layout.shapes[page];
        size_t row_bytes = gi_row_bytes(shape, job->layout.type);
        assert_memory_equal(&file.pages[page].shape, &shape, sizeof shape);
        assert_int_equal(file.pages[page].type, job->layout.type);
        assert_int_equal(file.pages[page].has_nodata, job->layout.has_nodata);
        assert_true(file.pages[page].nodata == job->layout.nodata);
        expect_rows(reader, page, (struct gi_rows){ shape.height / 2, 1 }, row_bytes);
        expect_rows(reader, page, (struct gi_rows){ 0, shape.height }, row_bytes);
    }
    gi_reader_close(reader);
    gi_image_file_free(&file);
}

static void expect_same_bytes(const struct job *a, const struct job *b)
{
    size_t size = (size_t)lseek(a->fd, 0, SEEK_END);
    uint8_t *bytes = gi_alloc(2, size + 1);
    assert_int_equal(gi_read_up_to(a->fd, bytes, size + 1, 0), size);
    assert_int_equal(gi_read_up_to(b->fd, bytes + size, size + 1, 0), size);
    assert_int_equal(memcmp(bytes, bytes + size, size), 0);
    free(bytes);
}

static void check_layout(struct gi_layout layout)
{
    struct job backwards, crowded;
    start(&backwards, layout, ROOMY);
    backwards.backwards = true;
    assert_true(write_all(&backwards, 1));
    expect_content(&backwards);
    start(&crowded, layout, 0);
    assert_true(write_all(&crowded, 4));
    expect_same_bytes(&backwards, &crowded);
    end(&backwards);
    end(&crowded);
}

static void tiff_is_the_same_in_any_order(void **state)
{
    (void)state;
    static const struct gi_shape shapes[] = { { 301, 300, 3 }, { 1, 1, 1 }, { 17, 33, 7 } };
    for (int type = GI_FLOAT32; type <= GI_INT32; type++)
        for (int compression = GI_UNCOMPRESSED; compression <= GI_LZW; compression++)
            check_layout((struct gi_layout){ .format = gi_format_of_path(".tif"),
                                             .type = type,
                                             .compression = compression,
                                             .has_nodata = true,
                                             .nodata = -0.1,
                                             .page_count = 3,
                                             .shapes = shapes });
}

static void png_is_the_same_in_any_order(void **state)
{
    (void)state;
    for (int type = GI_UINT8; type <= GI_UINT16; type++)
        for (struct gi_shape shape = { 601, 300, 1 }; shape.channels <= 4; shape.channels++)
            check_layout((struct gi_layout){ .format = gi_format_of_path(".png"),
                                             .type = type,
                                             .page_count = 1,
                                             .shapes = &shape });
}

static const struct gi_shape large = { 2000, 500, 1 };

static struct gi_layout large_layout(const struct gi_format *format,
                                     enum gi_compression compression)
{
    return (struct gi_layout){ .format = format,
                               .type = GI_UINT16,
                               .compression = compression,
                               .page_count = 1,
                               .shapes = &large };
}

static void write_errors_give_their_cause(void **state)
{
    (void)state;
    const struct gi_layout layouts[] = {
        large_layout(gi_format_of_path(".tif"), GI_UNCOMPRESSED),
        large_layout(gi_format_of_path(".tif"), GI_DEFLATE),
        large_layout(gi_format_of_path(".png"), GI_UNCOMPRESSED),
    };
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < GI_COUNT(layouts); i++) {
        struct job job;
        start(&job, layouts[i], 0);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, usual.rlim_max });
        bool whole = write_all(&job, 4);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_false(whole);
        assert_int_equal(job.failure.status, GI_BAD_FILE);
        assert_non_null(strstr(job.failure.text, job.path));
        assert_non_null(strstr(job.failure.text, strerror(EFBIG)));
        end(&job);
    }
}

static void abandon_first_band(void *context, size_t item)
{
    struct job *job = context;
    if (item == 0)
        gi_writer_abandon(job->writer);
    else
        write_band(job, item);
}

static void an_abandoned_file_is_not_whole(void **state)
{
    (void)state;
    struct job job;
    struct gi_error err;
    start(&job, large_layout(gi_format_of_path(".tif"), GI_ZSTD), 0);
    gi_parallel_for(4, count_bands(&job.layout, 1), abandon_first_band, &job);
    assert_int_equal(job.failures, 0);
    assert_false(gi_writer_finish(job.writer, &err));
    end(&job);
}

/* The file stays sparse: only its last band is written. */
static void offsets_pass_4_gib(void **state)
{
    (void)state;
    static const struct gi_shape huge = { 46341, 46341, 1 };
    struct gi_layout layout = large_layout(gi_format_of_path(".tif"), GI_UNCOMPRESSED);
    struct gi_image_file file;
    struct gi_error err;
    struct job job;
    layout.shapes = &huge;
    start(&job, layout, 0);
    job.backwards = true;
    write_band(&job, 0);
    assert_true(gi_image_file_probe(job.path, &file, &err));
    struct gi_reader *reader = gi_reader_open(&file, &err);
    expect_rows(reader, 0, (struct gi_rows){ huge.height - 1, 1 }, gi_row_bytes(huge, layout.type));
    gi_reader_close(reader);
    gi_image_file_free(&file);
    end(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiff_is_the_same_in_any_order),
        cmocka_unit_test(png_is_the_same_in_any_order),
        cmocka_unit_test(write_errors_give_their_cause),
        cmocka_unit_test(an_abandoned_file_is_not_whole),
        cmocka_unit_test(offsets_pass_4_gib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
