/* Reads rows of an array through the block cache. */
#include "core/codec/block_cache.h"
#include "core/codec/stored_samples.h"
#include "core/formats/array/array.h"

/* The chunks that one frame lies in. They are numbered row by row. */
struct layer {
    uint64_t place[GI_MAX_RANK];
    uint64_t first;  /* the number of its first chunk among all */
    uint64_t depth;  /* of frames in those chunks */
    size_t slice_at; /* where the frame starts in each, in bytes */
    uint64_t across, down;
    int height, width; /* of a chunk */
    size_t sample_bytes;
    struct gi_block_request request;
};

static struct layer layer_of(const struct gi_array *array, uint64_t frame)
{
    int y = array->rank - 2;
    struct layer layer = { .depth = 1,
                           .across = GI_DIV_UP(array->shape[y + 1], array->chunk[y + 1]),
                           .down = GI_DIV_UP(array->shape[y], array->chunk[y]),
                           .height = (int)array->chunk[y],
                           .width = (int)array->chunk[y + 1],
                           .sample_bytes = (size_t)gi_sample_traits[array->type].bytes };
    uint64_t chunks = layer.across * layer.down, slab_chunks = chunks;
    size_t step = (size_t)layer.height * (size_t)layer.width * layer.sample_bytes;
    for (int axis = y - 1; axis >= 0; axis--) {
        uint64_t length = array->shape[axis], chunk = array->chunk[axis], at = frame % length;
        frame /= length;
        layer.place[axis] = at / chunk;
        layer.first += at / chunk * chunks;
        layer.slice_at += at % chunk * step;
        layer.depth *= GI_MIN(chunk, length - at / chunk * chunk);
        slab_chunks = GI_MIN(chunk, length) > 1 ? chunks : slab_chunks;
        chunks *= GI_DIV_UP(length, chunk);
        step *= chunk;
    }
    layer.request =
        (struct gi_block_request){ array, 0, step, step * layer.across, step * slab_chunks };
    return layer;
}

static void untranspose(const struct gi_array *array, const uint8_t *stored, uint8_t *samples)
{
    size_t size = (size_t)gi_sample_traits[array->type].bytes, bytes = size;
    size_t steps[GI_MAX_RANK] = { 0 }, at[GI_MAX_RANK] = { 0 };
    for (int i = array->rank - 1; i >= 0; i--) {
        steps[array->order[i]] = bytes;
        bytes *= array->chunk[array->order[i]];
    }
    for (size_t done = 0, from = 0; done < bytes; done += size) {
        memcpy(samples + done, stored + from, size);
        for (int axis = array->rank - 1; axis >= 0; axis--) {
            from += steps[axis];
            if (++at[axis] < array->chunk[axis])
                break;
            from -= steps[axis] * at[axis];
            at[axis] = 0;
        }
    }
}

/* Undoes the filters, going back and forth between the reader's buffers. The last one writes to
 * `samples`, unless a transpose follows. */
static bool unfilter(struct gi_array_reader *reader, const struct gi_stored_chunk *chunk,
                     struct gi_bytes samples, struct gi_error *err)
{
    const struct gi_array *array = reader->array;
    struct gi_bytes data = { chunk->buffer->data, chunk->bytes };
    unsigned left = ~chunk->skipped_filters & ((1U << array->filter_count) - 1);
    for (int i = array->filter_count - 1, side = 1; i >= 0; i--) {
        if (!(left >> i & 1))
            continue;
        left ^= 1U << i;
        struct gi_bytes out = samples;
        if (left || array->transposed) {
            out.count = GI_MAX(samples.count, data.count) + 64; /* room for checksums */
            out.count += left ? out.count / 8 : 0;
            if (!gi_buffer_reserve(&reader->buffers[side], out.count, err))
                return gi_error_wrap(err, "%s:", reader->name);
            out.data = reader->buffers[side].data;
            side ^= 1;
        }
        if (!gi_filter_undo(&array->filters[i], data, &out))
            return gi_fail(err, GI_BAD_FILE,
                           "%s: a chunk is damaged or cut short: its %s filter fails", reader->name,
                           gi_filter_name(array->filters[i].kind));
        data = out;
    }
    if (data.count != samples.count)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: a chunk is damaged or cut short: it has %zu bytes instead of %zu",
                       reader->name, data.count, samples.count);
    if (array->transposed)
        untranspose(array, data.data, samples.data);
    else if (data.data != samples.data)
        memcpy(samples.data, data.data, data.count);
    return true;
}

static bool decode(struct gi_array_reader *reader, struct layer *layer, uint64_t number,
                   struct gi_buffer *memory, struct gi_error *err)
{
    const struct gi_array *array = reader->array;
    struct gi_stored_chunk chunk = { .buffer = &reader->buffers[0] };
    size_t bytes = layer->request.bytes;
    layer->place[array->rank - 2] = number / layer->across;
    layer->place[array->rank - 1] = number % layer->across;
    if (!gi_buffer_reserve(memory, bytes, err))
        return gi_error_wrap(err, "%s:", reader->name);
    if (!reader->fetch(reader->context, layer->place, &chunk, err))
        return false;
    if (chunk.missing)
        gi_fill_samples(array->fill, bytes / layer->sample_bytes, array->type, memory->data, 1);
    else if (!unfilter(reader, &chunk, (struct gi_bytes){ memory->data, bytes }, err))
        return false;
    else if (array->byte_swapped)
        gi_swap_samples(memory->data, bytes, 8 * (int)layer->sample_bytes);
    return true;
}

/* Pins the layer's chunk `number`, and decodes it if no other thread has. `*block` is NULL if the
 * mode declines it. */
static bool claim(struct gi_array_reader *reader, struct layer *layer, uint64_t number,
                  enum gi_claim_mode mode, struct gi_cached_block **block, struct gi_error *err)
{
    struct gi_buffer *memory;
    layer->request.number = layer->first + number;
    *block = gi_block_claim(&layer->request, mode, &memory);
    if (!memory)
        return true;
    bool ok = decode(reader, layer, number, memory, err);
    gi_block_publish(*block, ok);
    return ok;
}

/* Threads on neighbouring frames all need the same deep chunks at once. Instead of waiting, each
 * decodes a later chunk of its frame. An error there is left to the read that needs the chunk. */
static bool decode_ahead(struct gi_array_reader *reader, struct layer *layer, struct gi_span span)
{
    struct gi_cached_block *block = NULL;
    struct gi_error unused;
    for (; !block && layer->depth > 1 && reader->ahead < layer->across * layer->down;
         reader->ahead++)
        if (reader->ahead % layer->across - (uint64_t)span.first < (uint64_t)span.count &&
            !claim(reader, layer, reader->ahead, GI_CLAIM_AHEAD, &block, &unused))
            return false;
    if (block)
        gi_block_release(block, (struct gi_block_use){ 0 });
    return block != NULL;
}

/* Rows within one row of chunks, and where they go. */
struct piece {
    struct gi_rows rows;
    struct gi_span columns;
    uint8_t *samples;
};

static bool copy_out(struct gi_array_reader *reader, const struct layer *layer, struct piece piece,
                     int across, struct gi_cached_block *block, struct gi_error *err)
{
    int left = across * layer->width, top = piece.rows.first % layer->height,
        bottom = top + piece.rows.count;
    int first = GI_MAX(left, piece.columns.first);
    int count =
        (int)GI_MIN((int64_t)left + layer->width, piece.columns.first + piece.columns.count) -
        first;
    size_t size = layer->sample_bytes, pitch = (size_t)layer->width * size;
    const uint8_t *from =
        gi_block_bytes(block, layer->slice_at + (size_t)top * pitch,
                       (size_t)piece.rows.count * pitch, &reader->buffers[0], err);
    for (size_t row = 0; from && row < (size_t)piece.rows.count; row++)
        memcpy(piece.samples +
                   (row * (size_t)piece.columns.count + (size_t)(first - piece.columns.first)) *
                       size,
               from + row * pitch + (size_t)(first - left) * size, (size_t)count * size);
    int rows = GI_MIN(layer->height, (int)reader->array->shape[reader->array->rank - 2] -
                                         (piece.rows.first - top));
    bool has_middle = layer->depth == 1 || (top <= rows / 2 && rows / 2 < bottom);
    gi_block_release(block, (struct gi_block_use){ has_middle, bottom == rows, layer->depth });
    return from != NULL;
}

static bool read_piece(struct gi_array_reader *reader, struct layer *layer, struct piece piece,
                       struct gi_error *err)
{
    int first = piece.columns.first / layer->width;
    struct gi_span span = { first, (piece.columns.first + piece.columns.count - 1) / layer->width +
                                       1 - first };
    uint64_t start = (uint64_t)(piece.rows.first / layer->height) * layer->across + (uint64_t)first;
    reader->ahead = GI_MAX(reader->ahead, start + (uint64_t)span.count);
    reader->open_first = layer->first + start;
    reader->open_count = layer->depth == 1 ? (uint64_t)span.count : 0;
    bool *done = GI_NEW(bool, (size_t)span.count), ok = true;
    enum gi_claim_mode mode = GI_CLAIM_TRY;
    for (int left = span.count; left > 0 && ok;) {
        for (int i = 0; i < span.count && ok; i++) {
            struct gi_cached_block *block = NULL;
            ok = (done[i] || claim(reader, layer, start + (uint64_t)i, mode, &block, err)) &&
                 (!block || copy_out(reader, layer, piece, first + i, block, err));
            done[i] |= block != NULL;
            left -= block != NULL;
        }
        if (left > 0 && ok && !decode_ahead(reader, layer, span))
            mode = GI_CLAIM_WAIT;
    }
    free(done);
    return ok;
}

/* A crop leaves its last chunks unfinished. If they hold no other frame, they are spent too. */
static void leave_frame(struct gi_array_reader *reader)
{
    for (; reader->open_count > 0; reader->open_count--)
        gi_block_retire(reader->array, reader->open_first++);
    reader->ahead = 0;
}

bool gi_array_read(struct gi_array_reader *reader, uint64_t frame, struct gi_rows rows,
                   struct gi_span columns, uint8_t *samples, struct gi_error *err)
{
    struct layer layer = layer_of(reader->array, frame);
    if (frame != reader->frame)
        leave_frame(reader);
    reader->frame = frame;
    struct piece piece = { { rows.first, 0 }, columns, samples };
    for (int end = rows.first + rows.count; piece.rows.first < end;
         piece.rows.first += piece.rows.count) {
        piece.rows.count =
            GI_MIN(end - piece.rows.first, layer.height - piece.rows.first % layer.height);
        if (!read_piece(reader, &layer, piece, err))
            return false;
        piece.samples += (size_t)piece.rows.count * (size_t)columns.count * layer.sample_bytes;
    }
    return true;
}

void gi_array_reader_free(struct gi_array_reader *reader)
{
    leave_frame(reader);
    gi_buffer_free(&reader->buffers[0]);
    gi_buffer_free(&reader->buffers[1]);
}
