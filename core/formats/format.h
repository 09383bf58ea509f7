/* The contract of a file format. Each one has a folder here and a line in registry.c. Code outside
 * this folder reads a format's capabilities, and never asks which format it has. */
#ifndef GI_CORE_FORMATS_FORMAT_H
#define GI_CORE_FORMATS_FORMAT_H

#include "core/fs/file_bytes.h"
#include "core/meta/page_tags.h"
#include "kernels/op.h"
#include "kernels/samples/scale.h"

enum gi_scaling {
    GI_SCALE_ON_REQUEST, /* by load's `scaled` */
    GI_SCALE_ALWAYS,     /* the format defines its values so */
    GI_SCALE_UNKNOWN,    /* the file has a calibration that no gi_scale expresses */
};

/* What a page's last channel is. The values are those of TIFF's ExtraSamples tag. */
enum gi_alpha { GI_NO_ALPHA, GI_PREMULTIPLIED_ALPHA, GI_ALPHA };

/* One frame of a file. A run has one for every frame, so it stays small. */
struct gi_page {
    struct gi_shape shape;
    enum gi_sample_type type; /* as delivered: uint12 comes as uint16, float24 as float32 */
    uint8_t bits;             /* as stored */
    bool has_nodata, compressed;
    double nodata;
    const char *codec; /* the compression's usual name: "none", "deflate", "lzw"... */
    int block_rows;    /* rows that decode together, from row 0 on; 1 if any row is cheap to read */
    int tile_width;    /* or 0 */

    /* What the samples mean. The arrays have an item for each channel: see gi_image_file_keep. */
    const struct gi_scale *scales; /* or NULL */
    const double *hole_colour;     /* a pixel is a hole if all its channels match; or NULL */
    const struct gi_page *mask;    /* of the same size, and 0 at holes; or NULL */
    bool colour_is_mask;           /* `hole_colour` needs load's `mask`, as a mask does */
    enum gi_scaling scaling;
    enum gi_alpha alpha;

    const struct gi_page_tags *tags;        /* or NULL */
    const char *cards;                      /* a FITS header, as in meta/cards.h; or NULL */
    const struct gi_hyperstack *hyperstack; /* or NULL; a file may have several */
    struct gi_axes axes;                    /* only with a hyperstack: see gi_page_axes */

    /* If not 0, the file has the rows here as delivered, byte order aside, and needs no decoder. */
    uint64_t pixels_at;
    uint64_t address;      /* by which the format's decoder finds the page */
    uint64_t reader_bytes; /* the most memory that the decoder holds for the page */
};

struct gi_image_file {
    char *path;
    const char *dataset; /* the one that `load` asks for, or NULL; valid only during the probe */
    const struct gi_format *format;
    bool byte_swapped;
    struct gi_file_identity identity;
    uint64_t linked_stamp; /* a hash of any other files that hold its pixels or its description */
    void *driver;          /* the format's own, freed by its decoder's `release` */
    struct gi_page *pages;
    int page_count;  /* at least 1 */
    char **datasets; /* see gi_choose_dataset */
    int dataset_count;
    bool needs_dataset; /* the probe failed only for want of a choice */

    /* What the pages point to. */
    struct gi_tag_pool tag_pool;
    struct gi_hyperstack *hyperstacks;
    int hyperstack_count;
    struct gi_kept *kept;
    const char
        *caution;      /* static text for a warning: what the file has that is not read; or NULL */
    bool is_read_anew; /* 0.1.0 misread it, so that release's resume records do not count */
    bool description_unfit; /* its OME-XML is damaged, or does not match some page */
};

enum gi_compression { GI_UNCOMPRESSED, GI_DEFLATE, GI_ZSTD, GI_LZW };

/* Everything about an output but its samples. */
struct gi_layout {
    const char *path; /* the name that the output will have */
    const struct gi_format *format;
    enum gi_sample_type type;
    enum gi_compression compression;
    bool has_nodata;
    double nodata;
    enum gi_alpha alpha;
    int page_count;
    const struct gi_shape *shapes;          /* one for each page */
    const struct gi_page_tags *const *tags; /* likewise; the list or any of them may be NULL */
    const char *description;                /* from the format's `describe`, or NULL */
    const char *dataset;                    /* as `save` names it, or NULL */
    const void *details; /* whatever else `describe` leaves for the encoder, or NULL */
    const void *options; /* the values of the format's `save_keys` */
};

enum { GI_SNIFF_BYTES = 4096, GI_FORMAT_OPTIONS_BYTES = 64 };

struct gi_decoder {
    /* Optional. Whether a file that starts so has this format; a short one is padded with zeros. A
     * file that no format recognises goes by its ending, unless that is of folder rank 0. */
    bool (*sniff)(const uint8_t head[GI_SNIFF_BYTES]);
    /* Adds the pages to a file whose path and identity are set. `fd` may be a folder's. */
    bool (*probe)(int fd, struct gi_image_file *file, struct gi_error *err);

    /* For pages without `pixels_at`. Each state serves one thread, and is closed after a failure.
     * `fd` stays the caller's. See gi_reader_read_part. */
    void *(*open)(int fd, const struct gi_image_file *file);
    bool (*read)(void *state, const struct gi_page *page, struct gi_rows rows,
                 struct gi_span columns, uint8_t *samples, struct gi_error *err);
    void (*close)(void *state);

    /* Optional. Frees a file's `driver`, also after a failed probe. */
    void (*release)(void *driver);

    /* Optional, for `load`'s `fields`. Gives the header's item of that name, in any letter case:
     * a malloc'd text for each page, numbers included. A page that lacks it keeps its NULL. Any
     * thread may call it. */
    bool (*read_field)(const struct gi_image_file *file, const char *name, char **texts,
                       struct gi_error *err);
};

struct gi_strip {
    void *data;
    size_t bytes;
};

struct gi_inheritance;

struct gi_encoder {
    /* Optional. Why the format cannot hold this output, or NULL. The layout has no metadata yet. */
    const char *(*refuse)(const struct gi_layout *layout);
    /* While planning: serialises what the pages inherit, and reports what the format cannot hold.
     * Returns the layout's description, or NULL. The caller frees it. */
    char *(*describe)(const struct gi_layout *layout, struct gi_inheritance *inheritance);

    /* Starts the file, or gives NULL. Unless the layout is ordered, it writes all but the pixels,
     * and sets each page's `pixels_at`, where the caller then puts the rows. */
    void *(*open)(int fd, const char *name, const struct gi_layout *layout, uint64_t *pixels_at,
                  struct gi_error *err);
    /* Optional, and called in parallel. Replaces whole rows with their compressed bytes, which
     * last until this thread's next call. */
    bool (*compress)(const struct gi_layout *layout, int page, struct gi_strip *strip,
                     struct gi_error *err);
    /* Takes the strips of an ordered layout one by one. The last completes the file. */
    bool (*append)(void *state, void *data, size_t bytes, struct gi_error *err);
    /* Optional, in place of `pixels_at`, `compress` and `append`: see gi_writer_write. */
    bool (*write)(void *state, int page, struct gi_rows rows, void *samples, struct gi_error *err);
    /* Optional. Called once, after every row has been written. */
    bool (*finish)(void *state, struct gi_error *err);
    /* Optional, for a `write` that may wait for other rows: see gi_writer_abandon. */
    void (*abandon)(void *state);
    void (*close)(void *state);
    /* Optional. Removes the nodata value from a finished file, and leaves its samples. */
    bool (*untag_nodata)(int fd, const char *name, struct gi_error *err);

    /* Optional, in place of gi_strip_rows: see gi_layout_row_step. */
    int (*row_step)(const struct gi_layout *layout, int page);
    /* Optional. The memory that each writing thread needs. The layout has one page, no metadata. */
    uint64_t (*thread_bytes)(const struct gi_layout *layout);
};

struct gi_format {
    const char *name;
    const char *endings[8];      /* with their dots */
    const char *read_endings[8]; /* of compressed forms, which are not written */
    int folder_rank;             /* a folder gives only its images of the lowest rank that it has */
    /* For a format whose images are folders: each holds one of these files. Ends with NULL. */
    const char *const *folder_markers;
    /* Set if the build leaves the format out. It then has no encoder, and only `sniff`. */
    const char *missing_package;
    bool reads_datasets, writes_datasets; /* whether `load` and `save` take `dataset` */
    bool has_dialects; /* otherwise a hyperstack's dialect says only how a TIFF output gets it */
    bool uses_block_cache; /* for pages without `pixels_at` */

    /* Optional: the format's own keys of `save`. Their offsets lie in a struct of its own, of at
     * most GI_FORMAT_OPTIONS_BYTES, and they cannot have `has_given`. */
    const struct gi_param *save_keys;
    struct gi_problem (*check_options)(const void *options);
    /* Optional. The format that these options write in place of this one, or NULL. */
    const struct gi_format *(*variant)(const void *options);

    /* An image format has these two, and a table format has the third. */
    const struct gi_decoder *decoder;
    const struct gi_encoder *encoder;
    const struct gi_table_format *table;

    /* What an output can hold. Each note is the error for a value outside its set of bits. */
    unsigned types, compressions;
    const char *types_note, *compressions_note;
    int max_channels;
    bool holds_series, holds_nodata, always_compressed;
    bool holds_cards;     /* and so a world coordinate system */
    bool holds_display;   /* a page's `colours` and `orientation` */
    bool implies_alpha;   /* the last of two or four channels is always alpha, and no other is */
    bool needs_one_shape; /* of all the pages of an output */
    const char *dropped_texts[4]; /* for bits 0 to 3 of gi_inheritance.dropped */
};

static inline bool gi_format_holds(const struct gi_format *format, enum gi_sample_type type)
{
    return format->types >> type & 1;
}

static inline struct gi_axes gi_page_axes(const struct gi_page *page)
{
    return page->hyperstack ? page->axes : GI_NO_AXES;
}

/* The size of `columns` pixels, as delivered. */
static inline size_t gi_page_row_bytes(const struct gi_page *page, int columns)
{
    return gi_row_bytes((struct gi_shape){ columns, 1, page->shape.channels }, page->type);
}

static inline struct gi_resolution gi_page_resolution(const struct gi_page *page)
{
    return page->tags ? page->tags->resolution : (struct gi_resolution){ 0 };
}

static inline const struct gi_page_tags *gi_layout_tags(const struct gi_layout *layout, int page)
{
    return layout->tags ? layout->tags[page] : NULL;
}

/* A power of two; the page's last strip may have fewer. A strip and its compressed bytes fit in a
 * core's cache together. Deflate looks back only 32 KiB, and packs strips of that size faster. */
static inline int gi_strip_rows(const struct gi_layout *layout, int page)
{
    struct gi_shape shape = layout->shapes[page];
    size_t most = layout->compression == GI_DEFLATE ? 32 << 10 : 256 << 10;
    int rows = 1;
    while (rows < shape.height && 2 * (size_t)rows * gi_row_bytes(shape, layout->type) <= most)
        rows *= 2;
    return rows;
}

static inline int gi_strip_count(const struct gi_layout *layout, int page)
{
    return GI_DIV_UP(layout->shapes[page].height, gi_strip_rows(layout, page));
}

/* Checks the size that a file claims against the limits of a frame. */
static inline bool gi_accept_shape(const char *path, uint32_t width, uint32_t height,
                                   uint32_t channels, struct gi_shape *shape, struct gi_error *err)
{
    if (width < 1 || width > GI_MAX_WIDTH || height < 1 || height > GI_MAX_HEIGHT || channels < 1 ||
        channels > GI_MAX_CHANNELS)
        return gi_fail(
            err, GI_BAD_FILE,
            "%s: a frame of %ux%u and %u channel(s) is outside the limits of %dx%d and %d", path,
            width, height, channels, GI_MAX_WIDTH, GI_MAX_HEIGHT, GI_MAX_CHANNELS);
    *shape = (struct gi_shape){ (int)width, (int)height, (int)channels };
    return true;
}

#define gi_fail_too_few_bytes(err, path) \
    gi_fail(err, GI_BAD_FILE, "%s: the file claims more pixels than its bytes can hold", path)

#endif
