/* Writes MRC2014, and defines the format. The header's statistics are those of the stored samples.
 */
#include <math.h>
#include <pthread.h>

#include "core/backend/backend.h"
#include "core/base/memory.h"
#include "core/formats/mrc/describe.h"
#include "core/formats/mrc/read.h"
#include "kernels/measure/moments.h"
#include "kernels/samples/unpack.h"

/* Rows are merged from the top down, and then sections, so threads make no difference. */
struct section {
    struct gi_moments total;
    struct gi_moments *rows; /* while it is being written */
    int rows_done;
};

struct writer {
    int fd;
    const char *name;
    const struct gi_layout *layout;
    pthread_mutex_t lock; /* guards the sections */
    struct section *sections;
};

static void *open_writer(int fd, const char *name, const struct gi_layout *layout,
                         uint64_t *pixels_at, struct gi_error *err)
{
    (void)pixels_at, (void)err;
    struct writer *writer = GI_NEW(struct writer, 1);
    *writer = (struct writer){ fd, name, layout, PTHREAD_MUTEX_INITIALIZER,
                               GI_NEW(struct section, (size_t)layout->page_count) };
    return writer;
}

static bool measure_rows(const struct gi_layout *layout, int count, void *samples,
                         struct gi_moments *moments, struct gi_error *err)
{
    int width = layout->shapes->width;
    struct gi_buffer buffer = { 0 };
    if (!gi_buffer_reserve(&buffer, GI_HOST_ALIGN + gi_host_pitch((size_t)width * sizeof(float)),
                           err))
        return false;
    struct gi_plane stored = { samples, 0, width, 1, { 0, 1 }, 0 }, floats = stored,
                    result = { buffer.data, 0, GI_MOMENTS, 1, { 0, 1 }, 0 };
    floats.data = (char *)buffer.data + GI_HOST_ALIGN;
    enum gi_simd_level level = gi_simd_supported();
    for (int row = 0; row < count;
         row++, stored.data = (char *)stored.data + gi_row_bytes(*layout->shapes, layout->type)) {
        gi_unpack_kernel.cpu[level](&(struct gi_call){
            .args = &(struct gi_unpack_args){ .type = layout->type, .channels = 1 },
            .in = { stored },
            .in_count = 1,
            .out = floats });
        gi_moments_kernel.cpu[level](
            &(struct gi_call){ .args = &(struct gi_moments_args){ .finite_only = true },
                               .in = { floats },
                               .in_count = 1,
                               .out = result });
        moments[row] = *(const struct gi_moments *)result.data;
    }
    gi_buffer_free(&buffer);
    return true;
}

static bool write_rows(void *state, int page, struct gi_rows rows, void *samples,
                       struct gi_error *err)
{
    struct writer *writer = state;
    struct section *section = &writer->sections[page];
    int height = writer->layout->shapes->height;
    size_t row_bytes = gi_row_bytes(*writer->layout->shapes, writer->layout->type);
    uint64_t at = sizeof(struct gi_mrc_header) +
                  ((uint64_t)page * (uint64_t)height + (uint64_t)rows.first) * row_bytes;
    pthread_mutex_lock(&writer->lock);
    if (!section->rows)
        section->rows = GI_NEW(struct gi_moments, (size_t)height);
    struct gi_moments *moments = section->rows + rows.first;
    pthread_mutex_unlock(&writer->lock);
    if (!measure_rows(writer->layout, rows.count, samples, moments, err))
        return false;

    pthread_mutex_lock(&writer->lock);
    if ((section->rows_done += rows.count) == height) {
        for (int y = 0; y < height; y++)
            gi_moments_merge(&section->total, &section->rows[y]);
        free(section->rows);
        section->rows = NULL;
    }
    pthread_mutex_unlock(&writer->lock);
    return gi_write_at(writer->fd, samples, (size_t)rows.count * row_bytes, at) ||
           gi_fail_errno(err, writer->name, "write");
}

static bool finish(void *state, struct gi_error *err)
{
    const struct writer *writer = state;
    struct gi_mrc_header header = *(const struct gi_mrc_header *)writer->layout->details;
    struct gi_moments all = { 0 };
    for (int page = 0; page < writer->layout->page_count; page++)
        gi_moments_merge(&all, &writer->sections[page].total);
    /* With NaN or Inf among the samples, these values say that the statistics are undetermined. */
    bool is_finite = all.count == (double)header.size[0] * header.size[1] * header.size[2];
    header.min = is_finite ? (float)all.min : 0;
    header.max = is_finite ? (float)all.max : -1;
    header.mean = is_finite ? (float)(all.sum / all.count) : -2;
    header.rms = is_finite ? (float)sqrt(all.squares / all.count) : -1;
    return gi_write_at(writer->fd, &header, sizeof header, 0) ||
           gi_fail_errno(err, writer->name, "write");
}

static void close_writer(void *state)
{
    struct writer *writer = state;
    for (int page = 0; page < writer->layout->page_count; page++)
        free(writer->sections[page].rows);
    pthread_mutex_destroy(&writer->lock);
    free(writer->sections);
    free(writer);
}

const struct gi_format gi_format_mrc = {
    .name = "MRC",
    .endings = { ".mrc", ".mrcs", ".map", ".st", ".rec" },
    .read_endings = { ".mrc.gz", ".mrcs.gz", ".map.gz", ".st.gz", ".rec.gz" },
    .folder_rank = 1,
    .decoder = &gi_mrc_decoder,
    .encoder = &(const struct gi_encoder){ .describe = gi_mrc_describe,
                                           .open = open_writer,
                                           .write = write_rows,
                                           .finish = finish,
                                           .close = close_writer },
    .types = 1 << GI_FLOAT32 | 1 << GI_FLOAT16 | 1 << GI_INT8 | 1 << GI_INT16 | 1 << GI_UINT16,
    .types_note = "MRC holds only float32, float16, int16 or uint16",
    .compressions = 1 << GI_UNCOMPRESSED,
    .compressions_note = "MRC is written without compression",
    .max_channels = 1,
    .holds_series = true,
    .needs_one_shape = true,
    .dropped_texts = { [GI_MRC_DROPPED_GEOREFERENCE] = "the georeferencing, as MRC cannot hold it",
                       [GI_MRC_DROPPED_PLACE] = "the map's origin, start, cell angles and order of "
                                                "axes, which follow only a crop",
                       [GI_MRC_DROPPED_EXTENDED_HEADER] = "the source's extended header",
                       [GI_MRC_DROPPED_AXES] =
                           "the axes, as MRC holds only whole volumes of one channel" },
};
