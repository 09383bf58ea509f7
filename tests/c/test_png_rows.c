/* The fast PNG decoder against files that libpng writes. Through a reader, libpng would take over
 * and hide any failure of it. */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/formats/png/fast_rows.h"
#include "tests/c/support/trial.h"

enum { FIRST_IDAT = 8 + 25 }; /* after the signature and IHDR */

struct sample_file {
    FILE *stream;
    struct gi_page page;
    uint8_t *pixels;
    size_t row_bytes;
};

static struct sample_file write_png(struct random *random, int channels, int bits, int filters)
{
    static const int colour_types[] = { PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                        PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA };
    struct gi_shape shape = { random_int(random, 1, 300), random_int(random, 2, 90), channels };
    struct sample_file file = { .stream = tmpfile(),
                                .page = { .shape = shape,
                                          .type = bits == 8 ? GI_UINT8 : GI_UINT16,
                                          .bits = (uint8_t)bits,
                                          .address = FIRST_IDAT } };
    file.row_bytes = gi_row_bytes(shape, file.page.type);
    file.pixels = malloc(file.row_bytes * shape.height);
    int spread = random_int(random, 0, 1) ? 255 : 4; /* few values make ties in Paeth's filter */
    for (size_t i = 0; i < file.row_bytes * shape.height; i++)
        file.pixels[i] = (uint8_t)random_int(random, 0, spread);

    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file.stream);
    png_set_IHDR(png, info, shape.width, shape.height, bits, colour_types[channels - 1], 0, 0, 0);
    png_set_filter(png, 0, filters);
    png_set_compression_level(png, random_int(random, 0, 6));
    png_set_compression_buffer_size(png, (size_t)8 << random_int(random, 0, 14));
    png_write_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < shape.height; y++)
        png_write_row(png, file.pixels + y * file.row_bytes);
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fflush(file.stream);
    return file;
}

static bool reads_right(const struct sample_file *file, struct gi_png_rows *decoder,
                        struct gi_rows rows)
{
    uint8_t *got = malloc(file->row_bytes * rows.count);
    bool ok = gi_png_rows_read(decoder, rows, got);
    if (ok)
        assert_memory_equal(got, file->pixels + rows.first * file->row_bytes,
                            file->row_bytes * rows.count);
    free(got);
    return ok;
}

static void close_file(struct sample_file *file, struct gi_png_rows *decoder)
{
    free(decoder);
    free(file->pixels);
    fclose(file->stream);
}

static void every_filter_and_pixel_size(void **state)
{
    (void)state;
    static const int filters[] = { PNG_FILTER_NONE, PNG_FILTER_SUB,   PNG_FILTER_UP,
                                   PNG_FILTER_AVG,  PNG_FILTER_PAETH, PNG_ALL_FILTERS };
    struct random random = { 1 };
    for (int i = 0; i < 2 * 4 * 2 * 6; i++) {
        struct sample_file file = write_png(&random, 1 + i % 4, 8 << i / 4 % 2, filters[i / 8 % 6]);
        struct gi_png_rows *decoder = gi_png_rows_new(fileno(file.stream), &file.page);
        int height = file.page.shape.height, cut = random_int(&random, 1, height - 1);
        assert_true(reads_right(&file, decoder, (struct gi_rows){ cut, height - cut }));
        assert_true(reads_right(&file, decoder, (struct gi_rows){ 0, cut }));
        assert_true(reads_right(&file, decoder, (struct gi_rows){ height - 1, 1 }));
        close_file(&file, decoder);
    }
}

static void it_gives_up_at_any_changed_bit(void **state)
{
    (void)state;
    struct random random = { 2 };
    for (int i = 0; i < 100; i++) {
        struct sample_file file = write_png(&random, 1, 8, PNG_ALL_FILTERS);
        int fd = fileno(file.stream), last = (int)ftell(file.stream) - 12 - 1; /* before IEND */
        off_t at = i % 2 ? random_int(&random, FIRST_IDAT, last) : last - i / 2 % 10;
        uint8_t byte;
        assert_int_equal(pread(fd, &byte, 1, at), 1);
        byte ^= 1 << random_int(&random, 0, 7);
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
        struct gi_png_rows *decoder = gi_png_rows_new(fd, &file.page);
        assert_false(reads_right(&file, decoder, (struct gi_rows){ 0, file.page.shape.height }));
        close_file(&file, decoder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(every_filter_and_pixel_size),
                                        cmocka_unit_test(it_gives_up_at_any_changed_bit) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
