#include "core/formats/jpeg/read.h"

#include "core/base/memory.h"
#include "core/formats/jpeg/errors.h"

enum {
    INPUT_BYTES = 16 << 10,
    EXIF_MARKER = JPEG_APP0 + 1,
    ORIENTATION_TAG = 274,
    /* Huffman coding spends a bit or more on each block of 64 pixels, with this much room for
       subsampling. */
    MOST_PIXELS_IN_A_BYTE = 8 * 64 * 16,
    BUFFERED_ROWS = 64,
    /* Each scan goes over the whole frame. Encoders write about ten. */
    MOST_SCANS = 500,
};

struct reader {
    struct jpeg_decompress_struct codec;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    struct gi_jpeg_errors errors;
    int fd;
    uint64_t at;
    bool is_started;
    uint8_t input[INPUT_BYTES];
};

static boolean fill_input(j_decompress_ptr codec)
{
    struct reader *reader = (struct reader *)codec;
    ssize_t got = gi_read_up_to(reader->fd, reader->input, INPUT_BYTES, reader->at);
    if (got <= 0) {
        (void)(got < 0 ? gi_fail_errno(reader->errors.err, reader->errors.path, "read")
                       : gi_fail_cut_short(reader->errors.err, reader->errors.path));
        gi_jpeg_abort(codec->err);
    }
    reader->at += (uint64_t)got;
    reader->source.next_input_byte = reader->input;
    reader->source.bytes_in_buffer = (size_t)got;
    return TRUE;
}

static void skip_input(j_decompress_ptr codec, long count)
{
    struct reader *reader = (struct reader *)codec;
    size_t bytes = (size_t)GI_MAX(count, 0),
           buffered = GI_MIN(bytes, reader->source.bytes_in_buffer);
    reader->source.next_input_byte += buffered;
    reader->source.bytes_in_buffer -= buffered;
    reader->at += bytes - buffered;
}

static void do_nothing(j_decompress_ptr codec)
{
    (void)codec;
}

static void count_scans(j_common_ptr codec)
{
    struct reader *reader = (struct reader *)codec;
    if (reader->codec.input_scan_number <= MOST_SCANS)
        return;
    gi_error_set(reader->errors.err, GI_BAD_FILE, "%s: it has more than %d scans",
                 reader->errors.path, MOST_SCANS);
    gi_jpeg_abort(codec->err);
}

void *gi_jpeg_open(int fd, const struct gi_image_file *file)
{
    struct reader *reader = GI_NEW(struct reader, 1);
    reader->fd = fd;
    reader->codec.err = gi_jpeg_errors_start(&reader->errors, file->path);
    return reader;
}

void gi_jpeg_close(void *state)
{
    jpeg_destroy_decompress(state);
    free(state);
}

/* Call it within a setjmp. */
static void read_header(struct reader *reader)
{
    jpeg_destroy_decompress(&reader->codec);
    jpeg_create_decompress(&reader->codec);
    reader->at = 0;
    reader->source = (struct jpeg_source_mgr){ .init_source = do_nothing,
                                               .fill_input_buffer = fill_input,
                                               .skip_input_data = skip_input,
                                               .resync_to_restart = jpeg_resync_to_restart,
                                               .term_source = do_nothing };
    reader->progress.progress_monitor = count_scans;
    reader->codec.src = &reader->source;
    reader->codec.progress = &reader->progress;
    jpeg_save_markers(&reader->codec, EXIF_MARKER, UINT16_MAX);
    reader->errors.is_in_header = true;
    jpeg_read_header(&reader->codec, TRUE);
    reader->errors.is_in_header = false;
}

/* Exif data are a small TIFF file. Past their end, numbers read as 0. */
static uint32_t exif_number(const struct jpeg_marker_struct *marker, uint64_t at, unsigned size)
{
    const uint8_t *tiff = marker->data + sizeof "Exif\0";
    uint32_t number = 0;
    for (unsigned i = 0; i < size && sizeof "Exif\0" + at + size <= marker->data_length; i++)
        number = number << 8 | tiff[at + (tiff[0] == 'M' ? i : size - 1 - i)];
    return number;
}

static int find_orientation(const struct jpeg_marker_struct *marker)
{
    for (; marker; marker = marker->next) {
        if (marker->data_length < sizeof "Exif\0" ||
            memcmp(marker->data, "Exif\0", sizeof "Exif\0") != 0)
            continue;
        uint64_t directory = exif_number(marker, 4, 4);
        for (uint64_t count = exif_number(marker, directory, 2), at = directory + 2; count-- > 0;
             at += 12) {
            uint32_t value = exif_number(marker, at + 8, 2);
            if (exif_number(marker, at, 2) == ORIENTATION_TAG && value >= 2 && value <= 8)
                return (int)value;
        }
    }
    return 0;
}

static bool add_page(struct reader *reader, struct gi_image_file *file, struct gi_error *err)
{
    const struct jpeg_decompress_struct *codec = &reader->codec;
    struct gi_page page = { .type = GI_UINT8, .bits = 8, .compressed = true, .codec = "jpeg" };
    reader->errors.err = err;
    if (setjmp(reader->errors.jump))
        return false;
    read_header(reader);
    if (!gi_accept_shape(file->path, codec->image_width, codec->image_height,
                         (uint32_t)codec->num_components, &page.shape, err))
        return false;
    if ((uint64_t)codec->image_width * codec->image_height / MOST_PIXELS_IN_A_BYTE >
            file->identity.size &&
        !codec->arith_code)
        return gi_fail_too_few_bytes(err, file->path);
    /* A file of several scans is held whole, as coefficients of 16 bits. */
    uint64_t held_rows =
        BUFFERED_ROWS +
        (jpeg_has_multiple_scans(&reader->codec) ? 2 * (uint64_t)codec->image_height : 0);
    page.reader_bytes =
        sizeof *reader + UINT16_MAX + held_rows * gi_row_bytes(page.shape, GI_UINT8);
    page.block_rows = page.shape.height;
    struct gi_page_tags tags = { .orientation = find_orientation(codec->marker_list) };
    if (codec->saw_JFIF_marker && codec->density_unit <= 2)
        tags.resolution = gi_resolution_of((struct gi_ratio){ codec->X_density, 1 },
                                           (struct gi_ratio){ codec->Y_density, 1 },
                                           GI_PER_ANY_UNIT + codec->density_unit);
    page.tags = gi_tag_pool_add(&file->tag_pool, &tags);
    *GI_APPEND(file->pages, file->page_count) = page;
    return true;
}

bool gi_jpeg_probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    struct reader *reader = gi_jpeg_open(fd, file);
    bool ok = add_page(reader, file, err);
    gi_jpeg_close(reader);
    return ok;
}

bool gi_jpeg_read(void *state, const struct gi_page *page, struct gi_rows rows,
                  struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    struct reader *reader = state;
    struct jpeg_decompress_struct *codec = &reader->codec;
    reader->errors.err = err;
    if (setjmp(reader->errors.jump))
        return false;
    if (!reader->is_started || (int)codec->output_scanline > rows.first) {
        read_header(reader);
        if (memcmp(&(struct gi_shape){ (int)codec->image_width, (int)codec->image_height,
                                       codec->num_components },
                   &page->shape, sizeof page->shape) != 0)
            return gi_fail_changed(err, reader->errors.path);
        reader->is_started = jpeg_start_decompress(codec);
    }
    /* Rows before the wanted ones land in the first one's place. */
    while ((int)codec->output_scanline < rows.first + rows.count) {
        JSAMPROW row = samples + (size_t)GI_MAX((int)codec->output_scanline - rows.first, 0) *
                                     gi_page_row_bytes(page, columns.count);
        jpeg_read_scanlines(codec, &row, 1);
    }
    if (codec->output_scanline == codec->output_height) {
        reader->is_started = false;
        jpeg_finish_decompress(codec);
    }
    return true;
}
