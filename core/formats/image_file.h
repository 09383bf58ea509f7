/* What an image file holds, found without decoding a pixel. */
#ifndef GI_CORE_FORMATS_IMAGE_FILE_H
#define GI_CORE_FORMATS_IMAGE_FILE_H

#include "core/base/error.h"
#include "core/meta/page_tags.h"
#include "core/pipeline/file_ops.h"

/* One frame of a file. A run keeps one for every frame, so it stays small. */
struct gi_page {
    struct gi_shape shape;
    enum gi_sample_type
        type;     /* as a reader delivers it: uint12 comes as uint16, float24 as float32 */
    uint8_t bits; /* as stored */
    bool has_nodata;
    double nodata;
    /* Rows that decode together, from row 0 on: a compressed strip's, a tile's, or all of a PNG's.
     * 1 if any row can be read at no extra cost. */
    int block_rows;
    int tile_width; /* or 0 */
    bool compressed;

    const struct gi_page_tags *tags; /* or NULL */
    const struct gi_hyperstack
        *hyperstack;     /* that it belongs to, or NULL; an OME file may have several */
    struct gi_axes axes; /* only with a stack: see gi_page_axes */

    /* For readers. */
    uint16_t codec;
    uint64_t reader_bytes; /* see gi_reader_memory */
    uint64_t directory_at;
    uint64_t pixels_at; /* where the rows lie side by side as delivered, byte order aside; else 0 */
};

static inline struct gi_axes gi_page_axes(const struct gi_page *page)
{
    return page->hyperstack ? page->axes : GI_NO_AXES;
}

/* Of so many of a row's pixels, as a reader delivers them. */
static inline size_t gi_page_row_bytes(const struct gi_page *page, int columns)
{
    return gi_row_bytes((struct gi_shape){ columns, 1, page->shape.channels }, page->type);
}

static inline struct gi_resolution gi_page_resolution(const struct gi_page *page)
{
    return page->tags ? page->tags->resolution : (struct gi_resolution){ 0 };
}

/* Tells whether two names are one file, and whether that file has changed. */
struct gi_file_identity {
    uint64_t device, inode, size;
    int64_t modified_ns;
};

struct gi_image_file {
    char *path;
    enum gi_format format;
    bool byte_swapped;
    struct gi_file_identity identity;
    struct gi_page *pages;
    int page_count; /* at least 1 */

    /* What the pages point to. */
    struct gi_tag_pool tag_pool;
    struct gi_hyperstack *hyperstacks;
    int hyperstack_count;
    bool description_unfit; /* its OME-XML is damaged, or says nothing true of some page */
};

/* Tells the format by content. A file that is cut short, or that cannot be read right, fails with
 * its path and the cause. `file` needs gi_image_file_free either way. Any thread may call it. */
bool gi_image_file_probe(const char *path, struct gi_image_file *file, struct gi_error *err);
void gi_image_file_free(struct gi_image_file *file);

/* The compression of a page as people call it: "none", "deflate", "lzw"... */
const char *gi_page_codec_name(const struct gi_page *page);

/* False, with errno set, if there is no such file. Links are followed. */
bool gi_file_identify(const char *path, struct gi_file_identity *identity);

#endif
