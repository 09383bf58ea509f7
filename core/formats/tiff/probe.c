/* Finds the pages of a TIFF, and defines the format. */
#include "core/base/memory.h"
#include "core/formats/tiff/metadata.h"
#include "core/formats/tiff/read.h"
#include "core/fs/paths.h"
#include "core/meta/imagej.h"
#include "core/meta/ome.h"

enum { MAX_PAGES = 1 << 24 };

/* Totals over a page's blocks. */
struct survey {
    uint64_t first_at, decoded_bytes, largest_block;
    bool side_by_side;
};

static bool survey_block(struct gi_tiff *tiff, const struct gi_codec *codec, uint32_t block,
                         uint64_t decoded_bytes, struct survey *survey, struct gi_error *err)
{
    uint64_t at = TIFFGetStrileOffset(tiff->tif, block);
    uint64_t bytes = TIFFGetStrileByteCount(tiff->tif, block);
    survey->side_by_side &= bytes > 0 && at == survey->first_at + survey->decoded_bytes;
    if (bytes == 0)
        return gi_tiff_claim(tiff, 1, err); /* its entry in the table */
    if (at == 0)
        return gi_fail(err, GI_BAD_FILE, "%s: damaged TIFF: block %u has no place in the file",
                       tiff->path, block);
    uint32_t ratio = codec->best_ratio;
    if (ratio && decoded_bytes / ratio > bytes)
        return gi_fail_too_few_bytes(err, tiff->path);
    if (codec->tag == COMPRESSION_NONE)
        bytes = decoded_bytes; /* some writers count a last strip as a full one */
    if (at > tiff->size || bytes > tiff->size - at)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: the file is cut short: it claims more pixels than it holds",
                       tiff->path);
    survey->decoded_bytes += decoded_bytes;
    survey->largest_block = GI_MAX(survey->largest_block, bytes);
    /* Refuses a small file whose blocks all point to the same bytes. */
    return gi_tiff_claim(tiff, ratio ? GI_MAX(decoded_bytes / ratio, 1) : 1, err);
}

static bool survey_blocks(struct gi_tiff *tiff, const struct gi_tiff_grid *grid,
                          struct gi_page *page, struct gi_error *err)
{
    struct survey survey = { .first_at = TIFFGetStrileOffset(tiff->tif, 0), .side_by_side = true };
    for (int plane = 0; plane < grid->planes; plane++) {
        for (int down = 0; down < grid->down; down++) {
            int rows =
                grid->tiled ? grid->block_height : gi_tiff_block_rows(grid, page, down).count;
            for (int across = 0; across < grid->across; across++)
                if (!survey_block(tiff, grid->codec, gi_tiff_block(grid, plane, down, across),
                                  gi_tiff_block_bytes(tiff, grid, rows), &survey, err))
                    return false;
        }
    }
    if (survey.side_by_side && !page->compressed && !grid->bits_reversed &&
        gi_tiff_is_direct(grid, page))
        page->pixels_at = survey.first_at;
    else
        page->reader_bytes = gi_tiff_reader_memory(page, grid, survey.largest_block);
    page->tile_width = grid->tiled ? grid->block_width : 0;
    page->block_rows = page->compressed ? GI_MIN(grid->block_height, page->shape.height) : 1;
    return true;
}

static bool add_page(struct gi_tiff *tiff, struct gi_image_file *file, struct gi_error *err)
{
    struct gi_page *page = GI_APPEND(file->pages, file->page_count);
    struct gi_tiff_grid grid;
    page->address = TIFFCurrentDirOffset(tiff->tif);
    struct gi_page_tags tags = gi_tiff_get_page_tags(tiff);
    page->tags = gi_tag_pool_add(&file->tag_pool, &tags);
    return gi_tiff_describe(tiff, page, &grid, err) && survey_blocks(tiff, &grid, page, err) &&
           gi_tiff_read_tags(tiff, page, err) && gi_tiff_check(tiff, true, err);
}

/* ImageJ saves a big stack as one directory, with the other frames right behind the first. A frame
 * that another program took from a stack may still have that stack's description. */
static bool add_promised_pages(struct gi_image_file *file, uint64_t promised, struct gi_error *err)
{
    struct gi_page page = file->pages[0];
    if (promised < 2 || !page.pixels_at)
        return true;
    uint64_t frame_bytes = gi_row_bytes(page.shape, page.type) * (uint64_t)page.shape.height;
    uint64_t room = file->identity.size - page.pixels_at;
    bool directory_in_the_way =
        page.address > page.pixels_at && (page.address - page.pixels_at) / frame_bytes < promised;
    if (room == frame_bytes || directory_in_the_way)
        return true;
    if (room / frame_bytes < promised)
        return gi_fail(err, GI_BAD_FILE,
                       "%s: the file is cut short: it holds %ju of its %ju frames", file->path,
                       (uintmax_t)(room / frame_bytes), (uintmax_t)promised);
    if (promised > MAX_PAGES)
        return gi_fail(err, GI_BAD_FILE, "%s: has more than %d frames", file->path, MAX_PAGES);
    while ((uint64_t)file->page_count < promised) {
        page.pixels_at += frame_bytes;
        *GI_APPEND(file->pages, file->page_count) = page;
    }
    return true;
}

/* Each directory's page, or -1 for a preview or mask. */
struct directories {
    int *pages;
    int count;
};

static bool add_pages(struct gi_tiff *tiff, struct gi_image_file *file,
                      struct directories *directories, struct gi_error *err)
{
    file->byte_swapped = TIFFIsByteSwapped(tiff->tif);
    for (bool first = true;; first = false) {
        bool is_frame = gi_tiff_is_frame(tiff);
        *GI_APPEND(directories->pages, directories->count) = is_frame ? file->page_count : -1;
        if (is_frame && !add_page(tiff, file, err))
            return false;
        bool last = TIFFLastDirectory(tiff->tif);
        if (last && file->page_count == 0)
            return gi_fail(err, GI_BAD_FILE, "%s: holds only previews or masks", file->path);
        if (last)
            return !first ||
                   add_promised_pages(file, gi_tiff_promised_frames(tiff, file->pages), err);
        if (!gi_tiff_check(tiff, TIFFReadDirectory(tiff->tif), err))
            return false;
    }
}

static void apply_imagej(struct gi_image_file *file, const char *text)
{
    struct gi_quantity size[2];
    struct gi_resolution resolution = gi_page_resolution(file->pages);
    gi_pixel_size(NULL, &resolution, size);
    struct gi_point pixel = size->value != 0 ? (struct gi_point){ size[0].value, size[1].value }
                                             : (struct gi_point){ 1, 1 };
    struct gi_hyperstack hyperstack;
    if (!gi_imagej_parse(text, file->page_count, pixel, &hyperstack))
        return;
    file->hyperstacks = GI_NEW(struct gi_hyperstack, 1);
    file->hyperstacks[file->hyperstack_count++] = hyperstack;
    for (int i = 0; i < file->page_count; i++) {
        file->pages[i].hyperstack = file->hyperstacks;
        file->pages[i].axes = gi_hyperstack_place(&hyperstack, i);
    }
}

/* Only the images that this file has a part of are kept. */
static void adopt_images(struct gi_image_file *file, const struct gi_ome *ome, const int *pages,
                         int directory_count)
{
    struct gi_hyperstack **adopted = GI_NEW(struct gi_hyperstack *, (size_t)ome->image_count);
    file->hyperstacks =
        GI_NEW(struct gi_hyperstack, (size_t)GI_MIN(ome->image_count, file->page_count));
    for (int i = 0; i < directory_count; i++) {
        struct gi_ome_plane plane = ome->planes[i];
        if (pages[i] < 0 || plane.image < 0)
            continue;
        const struct gi_ome_image *image = &ome->images[plane.image];
        struct gi_page *page = &file->pages[pages[i]];
        if (image->size.width != page->shape.width || image->size.height != page->shape.height) {
            file->description_unfit = true;
            continue;
        }
        if (!adopted[plane.image])
            *(adopted[plane.image] = &file->hyperstacks[file->hyperstack_count++]) =
                image->hyperstack;
        page->hyperstack = adopted[plane.image];
        page->axes = plane.place;
    }
    free(adopted);
}

/* Assigns the pages to the hyperstacks that the ImageDescription defines. */
static void apply_description(struct gi_image_file *file, const char *text, const int *pages,
                              int directory_count)
{
    if (!gi_is_ome(text)) {
        apply_imagej(file, text);
        return;
    }
    struct gi_ome ome;
    if (gi_ome_parse(text, gi_path_name(file->path), directory_count, &ome))
        adopt_images(file, &ome, pages, directory_count);
    file->description_unfit |= file->hyperstack_count == 0;
    gi_ome_free(&ome);
}

static bool probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    struct gi_tiff tiff;
    struct directories directories = { 0 };
    bool ok = gi_tiff_open(&tiff, fd, file->path, file->identity.size, 0, err);
    char *description = ok ? gi_tiff_text(&tiff, TIFFTAG_IMAGEDESCRIPTION) : NULL;
    ok = ok && add_pages(&tiff, file, &directories, err);
    if (ok && description)
        apply_description(file, description, directories.pages, directories.count);
    free(description);
    free(directories.pages);
    gi_tiff_close(&tiff);
    return ok;
}

static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    return memcmp(head, "II*", 4) == 0 || memcmp(head, "MM\0*", 4) == 0 ||
           memcmp(head, "II+", 4) == 0 || memcmp(head, "MM\0+", 4) == 0;
}

extern const struct gi_encoder gi_tiff_encoder;

const struct gi_format gi_format_tiff = {
    .name = "TIFF",
    .endings = { ".tif", ".tiff" },
    .decoder = &(const struct gi_decoder){ .sniff = sniff,
                                           .probe = probe,
                                           .open = gi_tiff_reader_open,
                                           .read = gi_tiff_reader_read,
                                           .close = gi_tiff_reader_close },
    .encoder = &gi_tiff_encoder,
    .types = ~0U,
    .compressions = ~0U,
    .max_channels = GI_MAX_CHANNELS,
    .holds_series = true,
    .holds_nodata = true,
};
