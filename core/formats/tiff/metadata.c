#include "core/formats/tiff/metadata.h"

#include <math.h>

#include "core/base/memory.h"

enum { ENTRY_BYTES = 20 }; /* BigTIFF's, the larger */

static TIFFDataType type_of(enum gi_tag_name name)
{
    int bytes = gi_tag_traits[name].item_bytes;
    return bytes == 1 ? TIFF_ASCII : bytes == 2 ? TIFF_SHORT : TIFF_DOUBLE;
}

/* libtiff knows few of them, and gives the others with a 32-bit count. */
static void get_tag(struct gi_tiff *tiff, enum gi_tag_name name, struct gi_page_tags *tags)
{
    uint32_t number = gi_tag_traits[name].number, count = 0;
    uint16_t short_count = 0;
    const TIFFField *field = TIFFFindField(tiff->tif, number, type_of(name));
    const void *items = NULL;
    if (!field)
        return;
    if (type_of(name) == TIFF_ASCII) {
        char *text = gi_tiff_text(tiff, number);
        gi_page_tags_set(tags, name, text, text ? strlen(text) + 1 : 0);
        free(text);
        return;
    }
    if (TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff->tif, number, &count, &items);
    else if (TIFFFieldPassCount(field) && TIFFGetField(tiff->tif, number, &short_count, &items))
        count = short_count;
    gi_page_tags_set(tags, name, items, items ? count : 0);
}

/* libtiff passes a resolution through a float, which turns pixels of 0.65 into 0.64999998. So this
 * finds where the fraction lies in the file, or gives 0. */
static uint64_t locate_ratio(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag)
{
    bool big = TIFFIsBigTIFF(tiff->tif);
    uint64_t at = gi_tiff_find_entry(tiff, directory_at, tag);
    if (!at || gi_tiff_number_at(tiff, at - (big ? 10 : 6), 2) != TIFF_RATIONAL)
        return 0;
    return big ? at : gi_tiff_number_at(tiff, at, 4);
}

static struct gi_ratio get_ratio(struct gi_tiff *tiff, uint16_t tag, float rounded)
{
    uint64_t at = locate_ratio(tiff, TIFFCurrentDirOffset(tiff->tif), tag);
    if (!at || at + 8 > tiff->size)
        return gi_ratio_near(rounded);
    return (struct gi_ratio){ (uint32_t)gi_tiff_number_at(tiff, at, 4),
                              (uint32_t)gi_tiff_number_at(tiff, at + 4, 4) };
}

static struct gi_resolution get_resolution(struct gi_tiff *tiff)
{
    float x = 0, y = 0;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetField(tiff->tif, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff->tif, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(tiff->tif, TIFFTAG_RESOLUTIONUNIT, &unit);
    if (x == 0 || y == 0)
        return (struct gi_resolution){ 0 };
    return gi_resolution_of(get_ratio(tiff, TIFFTAG_XRESOLUTION, x),
                            get_ratio(tiff, TIFFTAG_YRESOLUTION, y), unit);
}

struct gi_page_tags gi_tiff_get_page_tags(struct gi_tiff *tiff)
{
    struct gi_page_tags tags = { .resolution = get_resolution(tiff) };
    for (enum gi_tag_name name = 0; name < GI_TAGS; name++)
        get_tag(tiff, name, &tags);
    return tags;
}

/* libtiff forgets added fields at every page, and keeps its own where it knows the tag. */
static bool set_tag(TIFF *tif, enum gi_tag_name name, struct gi_tag tag)
{
    uint32_t number = gi_tag_traits[name].number;
    bool is_text = type_of(name) == TIFF_ASCII;
    short count = is_text ? TIFF_VARIABLE : TIFF_VARIABLE2;
    const TIFFFieldInfo field = { number,       count, count,    type_of(name),
                                  FIELD_CUSTOM, 1,     !is_text, "metadata" };
    return TIFFMergeFieldInfo(tif, &field, 1) == 0 &&
           (is_text ? TIFFSetField(tif, number, tag.items)
                    : TIFFSetField(tif, number, tag.count, tag.items));
}

/* The file has the host's byte order. */
static bool put_ratio(TIFF *tif, uint64_t place, struct gi_ratio ratio)
{
    return place && TIFFGetSeekProc(tif)(TIFFClientdata(tif), place, SEEK_SET) == place &&
           TIFFGetWriteProc(tif)(TIFFClientdata(tif), &ratio, sizeof ratio) == sizeof ratio;
}

static bool write_with_resolution(struct gi_tiff *tiff, struct gi_resolution resolution)
{
    TIFF *tif = tiff->tif;
    uint64_t directory_at = GI_ROUND_UP(tiff->size, 2);
    if (!TIFFSetField(tif, TIFFTAG_XRESOLUTION, 1.0) ||
        !TIFFSetField(tif, TIFFTAG_YRESOLUTION, 1.0) ||
        !TIFFSetField(tif, TIFFTAG_RESOLUTIONUNIT, resolution.unit) || !TIFFWriteDirectory(tif))
        return false;
    return put_ratio(tif, locate_ratio(tiff, directory_at, TIFFTAG_XRESOLUTION), resolution.x) &&
           put_ratio(tif, locate_ratio(tiff, directory_at, TIFFTAG_YRESOLUTION), resolution.y);
}

bool gi_tiff_write_directory(struct gi_tiff *tiff, const struct gi_page_tags *tags)
{
    for (enum gi_tag_name name = 0; tags && name < GI_TAGS; name++)
        if (tags->all[name].items && !set_tag(tiff->tif, name, tags->all[name]))
            return false;
    return tags && tags->resolution.unit != GI_NO_RESOLUTION
               ? write_with_resolution(tiff, tags->resolution)
               : TIFFWriteDirectory(tiff->tif);
}

uint64_t gi_tiff_page_tags_bytes(const struct gi_page_tags *tags)
{
    if (!tags)
        return 0;
    uint64_t bytes = (uint64_t)(GI_TAGS + 3) * (ENTRY_BYTES + sizeof(struct gi_ratio));
    for (enum gi_tag_name name = 0; name < GI_TAGS; name++)
        bytes += (uint64_t)tags->all[name].count * gi_tag_traits[name].item_bytes;
    return bytes;
}

bool gi_tiff_is_frame(struct gi_tiff *tiff)
{
    uint32_t kind = 0;
    TIFFGetField(tiff->tif, TIFFTAG_SUBFILETYPE, &kind);
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* A tag comes with a count only if this libtiff does not know it. */
char *gi_tiff_text(struct gi_tiff *tiff, uint32_t tag)
{
    TIFF *tif = tiff->tif;
    const TIFFField *field = TIFFFindField(tif, tag, TIFF_ASCII);
    const char *text = NULL;
    uint32_t count = 0;
    if (!field)
        return NULL;
    if (!TIFFFieldPassCount(field))
        return TIFFGetField(tif, tag, &text) && text ? gi_copy(text) : NULL;
    return TIFFGetField(tif, tag, &count, &text) && text ? gi_copy_part(text, strnlen(text, count))
                                                         : NULL;
}

static double round_to_float24(double value)
{
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    return ldexp(rint(ldexp(fraction, 17)), exponent - 17);
}

static bool parse_nodata(char *text, struct gi_page *page)
{
    char *comma = strchr(text, ','), *end; /* some writers follow their locale */
    if (comma)
        *comma = '.';
    page->nodata = strtod(text, &end);
    page->has_nodata = end != text;
    if (page->type == GI_FLOAT32 && page->bits == 24)
        page->nodata = round_to_float24(page->nodata);
    if (*end == '#') { /* old Windows run-times print 1.#INF and 1.#QNAN */
        page->nodata = strncmp(end, "#INF", 4) == 0 ? copysign(INFINITY, page->nodata) : NAN;
        return true;
    }
    return end[strspn(end, " \t\r\n")] == '\0';
}

bool gi_tiff_read_tags(struct gi_tiff *tiff, struct gi_page *page, struct gi_error *err)
{
    char *nodata = gi_tiff_text(tiff, GI_TIFFTAG_NODATA);
    bool ok =
        !nodata || parse_nodata(nodata, page) ||
        gi_fail(err, GI_BAD_FILE, "%s: the nodata tag '%.40s' is not a number", tiff->path, nodata);
    free(nodata);
    return ok;
}

/* `sizes` is the inside of a JSON array, from its bracket on. */
static uint64_t frames_in_shape(const char *sizes, struct gi_shape shape)
{
    double samples = 1;
    for (char *end; *sizes == '[' || *sizes == ','; sizes = end)
        samples *= (double)strtoull(sizes + 1, &end, 10);
    double frames = samples / ((double)shape.width * shape.height * shape.channels);
    return frames >= 1 ? (uint64_t)fmin(frames, 0x1p62) : 1;
}

uint64_t gi_tiff_promised_frames(struct gi_tiff *tiff, const struct gi_page *page)
{
    static const char images[] = "\nimages=", shaped[] = "{\"shape\": [";
    const char *text = NULL;
    if (!TIFFGetField(tiff->tif, TIFFTAG_IMAGEDESCRIPTION, &text) || !text)
        return 1;
    const char *count = strncmp(text, "ImageJ=", 7) == 0 ? strstr(text, images) : NULL;
    if (count)
        return strtoull(count + strlen(images), NULL, 10);
    if (strncmp(text, shaped, strlen(shaped)) == 0 && strstr(text, "\"truncated\": true"))
        return frames_in_shape(strchr(text, '['), page->shape);
    return 1;
}
