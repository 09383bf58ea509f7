/* Finds the pages of a TIFF, and defines the format. */
#include "core/base/memory.h"
#include "core/formats/kept.h"
#include "core/formats/tiff/axes.h"
#include "core/formats/tiff/cog.h"
#include "core/formats/tiff/describe.h"
#include "core/formats/tiff/lsm.h"
#include "core/formats/tiff/meaning.h"
#include "core/formats/tiff/metadata.h"
#include "core/formats/tiff/read.h"
#include "core/formats/tiff/survey.h"
#include "core/formats/tiff/write.h"
#include "core/meta/gdal_items.h"

static bool add_page(struct gi_tiff *tiff, const struct gi_tiff_dialect *dialect,
                     struct gi_image_file *file, struct gi_error *err)
{
    uint64_t address = TIFFCurrentDirOffset(tiff->tif);
    if (dialect->kind == GI_TIFF_LSM && file->page_count < dialect->frame_count &&
        (uint32_t)dialect->frames[file->page_count] == address)
        address = dialect->frames[file->page_count];
    gi_lsm_mend_strips(tiff, address);
    struct gi_page *page = GI_APPEND(file->pages, file->page_count);
    struct gi_tiff_grid grid;
    page->address = address;
    if (!gi_tiff_describe(tiff, page, &grid, err))
        return false;
    struct gi_page_tags tags = gi_tiff_get_page_tags(tiff);
    if (tags.colours == GI_YCBCR && (grid.to_rgb || grid.codec->tag == COMPRESSION_JPEG))
        tags.colours = GI_PLAIN_COLOURS;
    page->tags = gi_tag_pool_add(&file->tag_pool, &tags);
    return gi_tiff_survey_blocks(tiff, &grid, page, err) &&
           gi_tiff_read_meaning(tiff, file, page, err) && gi_tiff_check(tiff, true, err);
}

/* GDAL puts a page's mask in a later directory. A bad mask gets no address, and fails only when
 * it is read. */
static void add_mask(struct gi_tiff *tiff, struct gi_image_file *file)
{
    uint64_t at = TIFFCurrentDirOffset(tiff->tif);
    struct gi_page *page = &file->pages[file->page_count - 1], mask = { .address = at };
    if (page->mask || gi_tiff_entry_number(tiff, at, TIFFTAG_SUBFILETYPE) != FILETYPE_MASK)
        return;
    struct gi_tiff own;
    struct gi_tiff_grid grid;
    struct gi_error unused;
    bool ok = gi_tiff_open(&own, tiff->fd, tiff->path, tiff->size, at, &unused) &&
              gi_tiff_describe(&own, &mask, &grid, &unused) &&
              gi_tiff_survey_blocks(&own, &grid, &mask, &unused) && mask.type == GI_UINT8 &&
              mask.shape.width == page->shape.width && mask.shape.height == page->shape.height &&
              (mask.shape.channels == 1 || mask.shape.channels == page->shape.channels);
    gi_tiff_close(&own);
    if (!ok)
        mask = (struct gi_page){ .shape = page->shape, .type = GI_UINT8 };
    page->mask = gi_image_file_keep(file, &mask, sizeof mask);
}

static void note_sub_images(struct gi_tiff *tiff, struct gi_image_file *file)
{
    uint16_t count = 0;
    uint64_t *offsets = NULL, width = (uint64_t)file->pages[file->page_count - 1].shape.width;
    TIFFGetField(tiff->tif, TIFFTAG_SUBIFD, &count, &offsets);
    for (int i = 0; i < GI_MIN(count, 16); i++)
        if (gi_tiff_entry_number(tiff, offsets[i], TIFFTAG_IMAGEWIDTH) >= width &&
            !(gi_tiff_entry_number(tiff, offsets[i], TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE))
            file->caution = "full-size images in SubIFDs were not read";
}

static bool add_pages(struct gi_tiff *tiff, const struct gi_tiff_dialect *dialect,
                      struct gi_image_file *file, struct gi_tiff_directories *directories,
                      struct gi_error *err)
{
    file->byte_swapped = TIFFIsByteSwapped(tiff->tif);
    for (;;) {
        bool is_full_size = gi_tiff_is_frame(tiff);
        bool is_frame =
            is_full_size && gi_tiff_dialect_takes(tiff, dialect, file, directories->count);
        file->is_read_anew |= is_full_size && !is_frame;
        *GI_APPEND(directories->pages, directories->count) = is_frame ? file->page_count : -1;
        if (is_frame &&
            !(add_page(tiff, dialect, file, err) && gi_tiff_add_unlisted_frames(tiff, file, err)))
            return false;
        if (is_frame)
            note_sub_images(tiff, file);
        else if (file->pages)
            add_mask(tiff, file);
        if (TIFFLastDirectory(tiff->tif) || dialect->kind == GI_TIFF_GEL)
            break;
        if (!gi_tiff_check(tiff, TIFFReadDirectory(tiff->tif), err))
            return false;
    }
    if (file->page_count == 0)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: holds only previews or masks; images in SubIFDs are not read",
                       file->path);
    return gi_tiff_finish_dialect(tiff, dialect, file, err);
}

static bool probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    struct gi_tiff tiff;
    struct gi_tiff_directories directories = { 0 };
    bool ok = gi_tiff_open(&tiff, fd, file->path, file->identity.size, 0, err);
    char *description = ok ? gi_tiff_text(&tiff, TIFFTAG_IMAGEDESCRIPTION) : NULL;
    struct gi_tiff_dialect dialect = { 0 };
    ok = ok && gi_tiff_find_dialect(&tiff, &dialect, err) &&
         add_pages(&tiff, &dialect, file, &directories, err);
    if (ok)
        gi_tiff_find_axes(&tiff, dialect.kind, &directories, description ? description : "", file);
    free(description);
    free(directories.pages);
    free(dialect.frames);
    gi_tiff_close(&tiff);
    return ok;
}

static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    return memcmp(head, "II*", 4) == 0 || memcmp(head, "MM\0*", 4) == 0 ||
           memcmp(head, "II+", 4) == 0 || memcmp(head, "MM\0+", 4) == 0;
}

static bool read_field(const struct gi_image_file *file, const char *name, char **texts,
                       struct gi_error *err)
{
    (void)err;
    for (int page = 0; page < file->page_count; page++)
        texts[page] = gi_gdal_item(file->pages[page].tags, name);
    return true;
}

const struct gi_format gi_format_tiff = {
    .name = "TIFF",
    .endings = { ".tif", ".tiff" },
    .decoder = &(const struct gi_decoder){ .sniff = sniff,
                                           .probe = probe,
                                           .open = gi_tiff_reader_open,
                                           .read = gi_tiff_reader_read,
                                           .close = gi_tiff_reader_close,
                                           .read_field = read_field },
    .encoder = &gi_tiff_encoder,
    .save_keys = gi_tiff_save_keys,
    .variant = gi_tiff_variant,
    .types = ~0U,
    .compressions = ~0U,
    .max_channels = GI_MAX_CHANNELS,
    .has_dialects = true,
    .holds_series = true,
    .holds_nodata = true,
    .holds_display = true,
    .dropped_texts = { GI_TIFF_DROPPED_TEXTS },
};
