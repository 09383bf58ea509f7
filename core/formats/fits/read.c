#include "core/formats/fits/read.h"

#include <fitsio.h>
#include <math.h>
#include <pthread.h>

#include "core/base/memory.h"
#include "core/codec/library.h"
#include "core/codec/stored_samples.h"
#include "kernels/samples/value.h"

#define SYMBOLS(X) X(ffdkopn) X(ffmahd) X(ffpscl) X(ffgpv) X(ffclos) X(ffgerr) X(fits_init_cfitsio)
static struct {
    SYMBOLS(GI_LIBRARY_FIELD)
} cfitsio;
static struct gi_library library = GI_LIBRARY(GI_SONAME_cfitsio, SYMBOLS, cfitsio);

struct reader {
    struct gi_raw_reader *raw;
    fitsfile *tiles;
    struct gi_buffer unchecked;
};

void *gi_fits_open(int fd, const struct gi_image_file *file)
{
    struct reader *reader = GI_NEW(struct reader, 1);
    reader->raw = gi_raw_open(fd, file);
    return reader;
}

void gi_fits_close(void *state)
{
    struct reader *reader = state;
    int status = 0;
    if (reader->tiles)
        cfitsio.ffclos(reader->tiles, &status);
    gi_buffer_free(&reader->unchecked);
    gi_raw_close(reader->raw);
    free(reader);
}

static bool check(const struct reader *reader, int status, struct gi_error *err)
{
    char cause[FLEN_STATUS];
    if (status == 0)
        return true;
    cfitsio.ffgerr(status, cause);
    return gi_fail(err, GI_BAD_FILE, "%s: damaged FITS tiles: %s", reader->raw->file->path, cause);
}

/* cfitsio reads meanings into a file's name, so it is given the descriptor's. */
static bool open_tiles(struct reader *reader, struct gi_error *err)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    const struct gi_image_file *file = reader->raw->file;
    struct gi_fits_file *fits = file->driver;
    int status = 0;
    if (!gi_tile_table_check(&fits->tiles, file->pages->codec, reader->raw, err) ||
        !gi_library_load(&library, file->path, err))
        return false;
    pthread_mutex_lock(&starting); /* it makes its own lock without one */
    cfitsio.fits_init_cfitsio();
    pthread_mutex_unlock(&starting);
    cfitsio.ffdkopn(&reader->tiles, gi_key("/proc/self/fd/%d", reader->raw->fd).chars, READONLY,
                    &status);
    if (status == 0) {
        cfitsio.ffmahd(reader->tiles, fits->hdu + 1, NULL, &status);
        cfitsio.ffpscl(reader->tiles, 1, 0, &status);
    }
    return check(reader, status, err);
}

static int datatype_of(enum gi_sample_type type)
{
    int bitpix = gi_fits_type(type).bitpix;
    return bitpix == -32   ? TFLOAT
           : bitpix == -64 ? TDOUBLE
           : bitpix == 8   ? TBYTE
           : bitpix == 16  ? TSHORT
           : bitpix == 32  ? TINT
                           : TLONGLONG;
}

static bool read_tiles(struct reader *reader, const struct gi_page *page, struct gi_rows rows,
                       const void *null, void *samples, int *has_nulls, struct gi_error *err)
{
    LONGLONG width = page->shape.width,
             first = ((LONGLONG)page->address * page->shape.height + rows.first) * width;
    int status = 0;
    cfitsio.ffgpv(reader->tiles, datatype_of(page->type), first + 1, rows.count * width,
                  (void *)null, samples, has_nulls, &status);
    return check(reader, status, err);
}

/* Only when it is given a null value does cfitsio find the NaN among quantised floats. But then it
 * also makes NaN of Inf, so the rows are read once more to get those back. */
static bool read_quantised(struct reader *reader, const struct gi_page *page, struct gi_rows rows,
                           uint8_t *samples, struct gi_error *err)
{
    size_t size = (size_t)gi_sample_traits[page->type].bytes,
           count = (size_t)rows.count * (size_t)page->shape.width;
    const void *null = page->type == GI_FLOAT32 ? (const void *)&(float){ NAN } : &(double){ NAN };
    int has_nulls = 0;
    if (!read_tiles(reader, page, rows, null, samples, &has_nulls, err))
        return false;
    if (!has_nulls)
        return true;
    if (!gi_buffer_reserve(&reader->unchecked, count * size, err) ||
        !read_tiles(reader, page, rows, NULL, reader->unchecked.data, &has_nulls, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (isinf(gi_sample_double(reader->unchecked.data, i, page->type)))
            memcpy(samples + i * size, (uint8_t *)reader->unchecked.data + i * size, size);
    return true;
}

bool gi_fits_read(void *state, const struct gi_page *page, struct gi_rows rows,
                  struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    struct reader *reader = state;
    const struct gi_fits_file *fits = reader->raw->file->driver;
    int has_nulls;
    if (!fits->is_tiled)
        return gi_raw_read(reader->raw, page, rows, columns, samples, err);
    if (!reader->tiles && !open_tiles(reader, err))
        return false;
    if (fits->is_quantised)
        return read_quantised(reader, page, rows, samples, err);
    if (!read_tiles(reader, page, rows, NULL, samples, &has_nulls, err))
        return false;
    if (fits->raw.flips_sign)
        gi_flip_sign_bits(samples, gi_page_row_bytes(page, columns.count) * (size_t)rows.count,
                          page->bits);
    return true;
}
