/* An N-dimensional array in filtered chunks, as HDF5 and Zarr store one. Its last two axes are rows
 * and columns, and the others count frames. A format only fetches the stored chunks. */
#ifndef GI_CORE_FORMATS_ARRAY_ARRAY_H
#define GI_CORE_FORMATS_ARRAY_ARRAY_H

#include "core/base/memory.h"
#include "core/codec/filters.h"
#include "core/formats/format.h"

enum { GI_MAX_RANK = 8, GI_MAX_FILTERS = 8, GI_MAX_ARRAY_FRAMES = 1 << 22 };
enum { GI_MAX_CHUNK_BYTES = 2000 << 20 }; /* the codecs count in 31 bits */

struct gi_array {
    int rank;
    uint64_t shape[GI_MAX_RANK], chunk[GI_MAX_RANK];
    enum gi_sample_type type;
    bool byte_swapped;
    bool transposed;
    int order[GI_MAX_RANK]; /* if transposed: the axes of a stored chunk, the slowest first */
    uint64_t fill;          /* the bits of each sample in a chunk that was never written */
    struct gi_filter filters[GI_MAX_FILTERS]; /* in the order in which the writer applied them */
    int filter_count;
};

/* Checks the array against the limits, and loads its codecs. `name` is for errors. */
bool gi_array_prepare(const struct gi_array *array, const char *name, struct gi_error *err);

/* These three need a prepared array. The page's `address` is the frame's number. */
uint64_t gi_array_frames(const struct gi_array *array);
size_t gi_array_chunk_bytes(const struct gi_array *array);
struct gi_page gi_array_page(const struct gi_array *array, uint64_t frame);

struct gi_stored_chunk {
    struct gi_buffer *buffer;
    size_t bytes;
    bool missing;
    unsigned skipped_filters; /* as bits */
};

/* Makes room for a stored chunk, unless it is implausibly large. */
bool gi_stored_chunk_reserve(const struct gi_array *array, struct gi_stored_chunk *chunk,
                             uint64_t bytes, const char *name, struct gi_error *err);

/* Serves one thread. Set the fields above the gap, and zero the rest. */
struct gi_array_reader {
    const struct gi_array *array;
    const char *name;
    /* `place` is the chunk's in the grid of chunks. */
    bool (*fetch)(void *context, const uint64_t *place, struct gi_stored_chunk *chunk,
                  struct gi_error *err);
    void *context;

    struct gi_buffer buffers[2];
    uint64_t frame, ahead;           /* `ahead` is the frame's next chunk to decode early */
    uint64_t open_first, open_count; /* chunks of one frame that the last read left unfinished */
};

bool gi_array_read(struct gi_array_reader *reader, uint64_t frame, struct gi_rows rows,
                   struct gi_span columns, uint8_t *samples, struct gi_error *err);
/* Takes a zeroed reader too. */
void gi_array_reader_free(struct gi_array_reader *reader);

#endif
