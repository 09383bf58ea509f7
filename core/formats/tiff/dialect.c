#include "core/formats/tiff/dialect.h"

#include "core/base/memory.h"
#include "core/formats/kept.h"
#include "core/formats/tiff/lsm.h"
#include "core/formats/tiff/micro_manager.h"
#include "core/meta/imagej.h"
#include "core/meta/ome.h"
#include "core/meta/xml.h"

enum { MAX_PAGES = 1 << 24, JPEG_MAX_SIDE = 65500 };
enum {
    TAG_GEL_KIND = 33445,
    TAG_GEL_SCALE = 33446,
    TAG_AGILENT = 37701,
    TAG_ARGOS = 65000,
    TAG_NDPI = 65420,
    TAG_NDPI_CAPTURE_MODE = 65441,
};

static const char *text_of(struct gi_tiff *tiff, uint32_t tag)
{
    const char *text = NULL;
    return TIFFGetField(tiff->tif, tag, &text) && text ? text : "";
}

static bool starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static uint64_t number_of(struct gi_tiff *tiff, uint16_t tag)
{
    return gi_tiff_entry_number(tiff, TIFFCurrentDirOffset(tiff->tif), tag);
}

static uint64_t count_of(struct gi_tiff *tiff, uint16_t tag)
{
    return gi_tiff_entry_count(tiff, TIFFCurrentDirOffset(tiff->tif), tag);
}

static bool is_argos(struct gi_tiff *tiff)
{
    uint64_t at = gi_tiff_find_entry(tiff, TIFFCurrentDirOffset(tiff->tif), TAG_ARGOS);
    char start[7] = "";
    if (at)
        gi_read_up_to(tiff->fd, start, 6,
                      gi_tiff_number_at(tiff, at, TIFFIsBigTIFF(tiff->tif) ? 8 : 4));
    return strcmp(start, "<Argos") == 0;
}

static bool is_ndpi(struct gi_tiff *tiff)
{
    return count_of(tiff, TAG_NDPI) && count_of(tiff, TIFFTAG_MAKE);
}

static uint64_t find_gel_directory(struct gi_tiff *tiff)
{
    uint64_t at = TIFFCurrentDirOffset(tiff->tif);
    if (!count_of(tiff, TAG_GEL_KIND))
        at = gi_tiff_next_directory(tiff, at);
    return at && gi_tiff_entry_count(tiff, at, TAG_GEL_KIND) && !count_of(tiff, TAG_AGILENT) ? at
                                                                                             : 0;
}

/* A converter may keep a scanner's tags, so ImageJ's, OME's and tifffile's descriptions win. */
static enum gi_tiff_kind kind_of(struct gi_tiff *tiff)
{
    const char *software = text_of(tiff, TIFFTAG_SOFTWARE);
    const char *text = text_of(tiff, TIFFTAG_IMAGEDESCRIPTION);
    if (tiff->is_lsm && !TIFFIsBigTIFF(tiff->tif))
        return GI_TIFF_LSM;
    if (starts(text, "ImageJ=") || starts(text, "{\"shape\"") || gi_is_ome(text))
        return GI_TIFF_PLAIN;
    if ((starts(text, "Aperio ") && TIFFIsTiled(tiff->tif)) || starts(software, "Philips DP") ||
        starts(software, "PerkinElmer-QPI") || starts(software, "IndicaLabsImageWriter") ||
        is_ndpi(tiff) || is_argos(tiff))
        return GI_TIFF_SLIDE;
    if (count_of(tiff, TIFFTAG_XMLPACKET) &&
        (strstr(software, "Ventana") || starts(software, "ScanOutputManager") ||
         starts(text, "Label Image") || starts(text, "Label_Image") ||
         starts(text, "Probability_Image")))
        return GI_TIFF_VENTANA;
    if (strstr(text, "</scn>"))
        return GI_TIFF_LEICA;
    if (starts(software, "SI.") || starts(text, "state.") || strstr(text, "scanimage.SI") ||
        starts(text, "frameNumbers ="))
        return GI_TIFF_SCANIMAGE;
    return find_gel_directory(tiff) ? GI_TIFF_GEL : GI_TIFF_PLAIN;
}

static void on_leica_element(void *context, const char *element, const char **attributes)
{
    struct gi_tiff_dialect *dialect = context;
    if (strcmp(element, "dimension") == 0 && gi_xml_count(attributes, "r", 0) == 0)
        *GI_APPEND(dialect->frames, dialect->frame_count) =
            (uint64_t)gi_xml_count(attributes, "ifd", -1);
}

static void ignore_content(void *context, const char *element, const char *content)
{
    (void)context, (void)element, (void)content;
}

static bool check_ndpi(struct gi_tiff *tiff, struct gi_error *err)
{
    const char *cause = tiff->size > UINT32_MAX ? "larger than 4 GiB"
                        : GI_MAX(number_of(tiff, TIFFTAG_IMAGEWIDTH),
                                 number_of(tiff, TIFFTAG_IMAGELENGTH)) > JPEG_MAX_SIDE
                            ? "over 65500 pixels a side"
                        : number_of(tiff, TAG_NDPI_CAPTURE_MODE) >= 6 ? "of more than 8 bits"
                                                                      : NULL;
    return !cause ||
           gi_fail(err, GI_BAD_FILE, "%s: NDPI slides %s are not supported", tiff->path, cause);
}

bool gi_tiff_find_dialect(struct gi_tiff *tiff, struct gi_tiff_dialect *dialect,
                          struct gi_error *err)
{
    *dialect = (struct gi_tiff_dialect){ .kind = kind_of(tiff),
                                         .imagej_frames = gi_imagej_frame_count(
                                             text_of(tiff, TIFFTAG_IMAGEDESCRIPTION)) };
    if (dialect->kind == GI_TIFF_LSM)
        dialect->frames = gi_lsm_addresses(tiff, &dialect->frame_count);
    if (dialect->kind == GI_TIFF_GEL)
        dialect->gel_directory = find_gel_directory(tiff);
    struct gi_xml_visitor leica = { dialect, on_leica_element, ignore_content };
    if (dialect->kind == GI_TIFF_LEICA &&
        (!gi_xml_walk(text_of(tiff, TIFFTAG_IMAGEDESCRIPTION), leica) || !dialect->frames))
        dialect->kind = GI_TIFF_PLAIN;
    return dialect->kind != GI_TIFF_SLIDE || !is_ndpi(tiff) || check_ndpi(tiff, err);
}

bool gi_tiff_dialect_takes(struct gi_tiff *tiff, const struct gi_tiff_dialect *dialect,
                           const struct gi_image_file *file, int directory)
{
    if (dialect->kind == GI_TIFF_LEICA) {
        for (int i = 0; i < dialect->frame_count; i++)
            if (dialect->frames[i] == (uint64_t)directory)
                return true;
        return false;
    }
    if (dialect->kind == GI_TIFF_VENTANA &&
        !strstr(text_of(tiff, TIFFTAG_IMAGEDESCRIPTION), "level"))
        return false;
    if ((dialect->kind != GI_TIFF_SLIDE && dialect->kind != GI_TIFF_VENTANA) || !file->pages)
        return true;
    return number_of(tiff, TIFFTAG_IMAGEWIDTH) == (uint64_t)file->pages->shape.width &&
           number_of(tiff, TIFFTAG_IMAGELENGTH) == (uint64_t)file->pages->shape.height;
}

static uint64_t frame_bytes(const struct gi_page *page)
{
    return gi_row_bytes(page->shape, page->type) * (uint64_t)page->shape.height;
}

/* How many frames fit from the page's pixels to this offset, or to the file's end. */
static uint64_t frames_before(const struct gi_image_file *file, const struct gi_page *page,
                              uint64_t at)
{
    uint64_t end = at > page->pixels_at ? GI_MIN(at, file->identity.size) : file->identity.size;
    return (end - page->pixels_at) / frame_bytes(page);
}

static bool repeat_last_page(struct gi_image_file *file, uint64_t more, uint64_t step,
                             struct gi_error *err)
{
    struct gi_page page = file->pages[file->page_count - 1];
    if (more > (uint64_t)(MAX_PAGES - file->page_count))
        return gi_fail(err, GI_BAD_FILE, "%s: has more than %d frames", file->path, MAX_PAGES);
    while (more-- > 0) {
        page.pixels_at += step;
        *GI_APPEND(file->pages, file->page_count) = page;
    }
    return true;
}

/* The frames in tifffile's description, which starts {"shape": [ or, in old files, shape=(. */
static uint64_t frames_in_shape(const char *text, struct gi_shape shape)
{
    if (!starts(text, "{\"shape\": [") && !starts(text, "shape=("))
        return 0;
    double samples = 1;
    const char *at = strpbrk(text, "[(");
    for (char *end; *at && strchr("[(,", *at); at = end)
        samples *= (double)strtoull(at + 1, &end, 10);
    return (uint64_t)fmin(samples / ((double)shape.width * shape.height * shape.channels), 0x1p62);
}

struct promise {
    uint64_t frames;
    bool is_stk;
    bool is_binding; /* otherwise the description may be left over from another file */
};

static struct promise promise_of(struct gi_tiff *tiff, const struct gi_image_file *file)
{
    const struct gi_page *page = &file->pages[file->page_count - 1];
    const char *text = text_of(tiff, TIFFTAG_IMAGEDESCRIPTION);
    bool is_alone = file->page_count == 1 && TIFFLastDirectory(tiff->tif);
    uint64_t imagej = is_alone ? gi_imagej_frame_count(text) : 0;
    if (imagej > 0)
        return (struct promise){ .frames = imagej,
                                 .is_binding = strstr(text, "\nimages=") != NULL };
    uint64_t shaped = frames_in_shape(text, page->shape);
    bool is_truncated = shaped > 0 && strstr(text, "\"truncated\": true");
    if (is_truncated || (shaped > 0 && is_alone))
        return (struct promise){ .frames = shaped, .is_binding = is_truncated };
    return (struct promise){ is_alone ? count_of(tiff, GI_TIFFTAG_STK_PLANES) : 0, true, true };
}

/* ImageJ, MetaMorph and tifffile may save a stack with one directory, and the other frames right
 * behind the first. A frame that another program took from a stack may still have its tags. */
bool gi_tiff_add_unlisted_frames(struct gi_tiff *tiff, struct gi_image_file *file,
                                 struct gi_error *err)
{
    const struct gi_page *page = &file->pages[file->page_count - 1];
    struct promise promise = promise_of(tiff, file);
    if (promise.frames < 2)
        return true;
    if (!page->pixels_at)
        return !promise.is_stk ||
               gi_fail(err, GI_BAD_FILE, "%s: MetaMorph stacks are supported only uncompressed",
                       file->path);
    uint64_t held = frames_before(file, page, 0),
             unbroken = frames_before(file, page, page->address);
    bool is_last = TIFFLastDirectory(tiff->tif),
         ends_here = page->pixels_at + frame_bytes(page) == file->identity.size;
    if (!is_last)
        unbroken = GI_MIN(unbroken,
                          frames_before(file, page, gi_tiff_next_directory(tiff, page->address)));
    bool directory_is_in_the_way =
        unbroken < promise.frames && (page->address > page->pixels_at || !is_last);
    if (directory_is_in_the_way && promise.is_stk)
        file->caution = "MetaMorph's tags count more planes than the file holds, and one was read";
    if (directory_is_in_the_way || (ends_here && !promise.is_stk))
        return true;
    if (held < promise.frames)
        return !promise.is_binding ||
               gi_fail(err, GI_BAD_FILE,
                       "%s: the file is cut short: it holds %ju of its %ju frames", file->path,
                       (uintmax_t)held, (uintmax_t)promise.frames);
    file->is_read_anew |= promise.is_stk || !is_last || file->page_count > 1;
    return repeat_last_page(file, promise.frames - 1, frame_bytes(page), err);
}

/* An ImageJ stack may have directories for only its first frames, behind the pixels of all. */
static bool add_imagej_frames(struct gi_image_file *file, uint64_t promised, struct gi_error *err)
{
    const struct gi_page *first = file->pages;
    if (promised <= (uint64_t)file->page_count || file->page_count < 2 || !first->pixels_at)
        return true;
    for (int i = 0; i < file->page_count; i++)
        if (first[i].pixels_at != first->pixels_at + (uint64_t)i * frame_bytes(first) ||
            frames_before(file, first, first[i].address) < promised)
            return true;
    return repeat_last_page(file, promised - (uint64_t)file->page_count, frame_bytes(first), err);
}

/* Classic ScanImage files may stop linking their evenly spaced directories at 2 GiB. */
static bool add_scanimage_frames(struct gi_image_file *file, struct gi_error *err)
{
    if (file->page_count < 5)
        return true;
    const struct gi_page *last = &file->pages[file->page_count - 1];
    uint64_t step = last->address - last[-1].address;
    for (const struct gi_page *page = file->pages + 2; page <= last; page++)
        if (!page->pixels_at || page->address - page[-1].address != step ||
            page->pixels_at - page[-1].pixels_at != step || step < frame_bytes(page))
            return true;
    uint64_t more = (file->identity.size - last->pixels_at - frame_bytes(last)) / step;
    file->is_read_anew |= more > 0;
    return repeat_last_page(file, more, step, err);
}

/* Molecular Dynamics gels store counts, or their square roots, with a scale. */
static void scale_gel(struct gi_tiff *tiff, uint64_t directory, struct gi_image_file *file)
{
    enum { SQUARE_ROOTS = 2, LINEAR = 128 };
    uint64_t kind = gi_tiff_entry_number(tiff, directory, TAG_GEL_KIND);
    uint64_t ratio = gi_tiff_entry_number(tiff, directory, TAG_GEL_SCALE);
    double high = (double)(ratio >> 32), low = (uint32_t)ratio;
    if ((kind != SQUARE_ROOTS && kind != LINEAR) || high == 0 || low == 0)
        return;
    struct gi_scale scale = { TIFFIsBigEndian(tiff->tif) ? high / low : low / high, 0,
                              kind == SQUARE_ROOTS ? 2 : 1 };
    gi_page_set_scale(file, file->pages, scale, GI_SCALE_ON_REQUEST);
}

bool gi_tiff_finish_dialect(struct gi_tiff *tiff, const struct gi_tiff_dialect *dialect,
                            struct gi_image_file *file, struct gi_error *err)
{
    if (dialect->kind == GI_TIFF_GEL)
        scale_gel(tiff, dialect->gel_directory, file);
    if (dialect->kind == GI_TIFF_SCANIMAGE && !TIFFIsBigTIFF(tiff->tif))
        return add_scanimage_frames(file, err);
    return add_imagej_frames(file, dialect->imagej_frames, err) &&
           gi_micro_manager_check(tiff, file, err);
}
