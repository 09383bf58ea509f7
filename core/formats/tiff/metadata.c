#include "core/formats/tiff/metadata.h"

#include <unistd.h>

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

static const uint16_t photometrics[] = {
    [GI_PLAIN_COLOURS] = PHOTOMETRIC_MINISBLACK,
    [GI_MIN_IS_WHITE] = PHOTOMETRIC_MINISWHITE,
    [GI_CMYK] = PHOTOMETRIC_SEPARATED,
    [GI_CIELAB] = PHOTOMETRIC_CIELAB,
    [GI_YCBCR] = PHOTOMETRIC_YCBCR,
};

static enum gi_colours get_colours(struct gi_tiff *tiff)
{
    static const uint16_t fewest_channels[] = { 1, 1, 4, 3, 3 };
    uint16_t photometric = PHOTOMETRIC_MINISBLACK, channels = 1;
    TIFFGetField(tiff->tif, TIFFTAG_PHOTOMETRIC, &photometric);
    TIFFGetField(tiff->tif, TIFFTAG_SAMPLESPERPIXEL, &channels);
    for (enum gi_colours colours = 0; colours < GI_COUNT(photometrics); colours++)
        if (photometrics[colours] == photometric && channels >= fewest_channels[colours])
            return colours;
    return GI_PLAIN_COLOURS;
}

struct gi_page_tags gi_tiff_get_page_tags(struct gi_tiff *tiff)
{
    uint16_t orientation = 0;
    TIFFGetField(tiff->tif, TIFFTAG_ORIENTATION, &orientation);
    struct gi_page_tags tags = { .resolution = get_resolution(tiff),
                                 .colours = get_colours(tiff),
                                 .orientation =
                                     orientation > ORIENTATION_TOPLEFT ? orientation : 0 };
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

/* Four channels of a picture's type are RGB even without alpha, as in a four-band aerial photo. */
static int colour_channels(enum gi_colours colours, int channels, enum gi_sample_type type,
                           bool has_alpha)
{
    if (colours != GI_PLAIN_COLOURS)
        return colours == GI_MIN_IS_WHITE ? 1 : colours == GI_CMYK ? 4 : 3;
    bool is_picture = has_alpha || type == GI_UINT8 || type == GI_UINT16;
    return (channels == 3 && !has_alpha) || (channels == 4 && is_picture) ? 3 : 1;
}

bool gi_tiff_tag_display(TIFF *tif, const struct gi_layout *layout, int page)
{
    const struct gi_page_tags *tags = gi_layout_tags(layout, page);
    enum gi_colours colours = tags ? tags->colours : GI_PLAIN_COLOURS;
    int channels = layout->shapes[page].channels;
    int colour_count = colour_channels(colours, channels, layout->type, layout->alpha);
    int extra_count = channels - colour_count;
    uint16_t extras[GI_MAX_CHANNELS];
    for (int i = 0; i < extra_count; i++)
        extras[i] = i == extra_count - 1 ? (uint16_t)layout->alpha : EXTRASAMPLE_UNSPECIFIED;
    bool is_rgb = colours == GI_PLAIN_COLOURS && colour_count == 3;
    return TIFFSetField(tif, TIFFTAG_SAMPLESPERPIXEL, channels) &&
           TIFFSetField(tif, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tif, TIFFTAG_PHOTOMETRIC,
                        is_rgb ? PHOTOMETRIC_RGB : photometrics[colours]) &&
           (!tags || !tags->orientation ||
            TIFFSetField(tif, TIFFTAG_ORIENTATION, tags->orientation)) &&
           (colours != GI_YCBCR || TIFFSetField(tif, TIFFTAG_YCBCRSUBSAMPLING, 1, 1)) &&
           (extra_count == 0 || TIFFSetField(tif, TIFFTAG_EXTRASAMPLES, extra_count, extras));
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

/* Moves the later entries and the link to the next directory up. */
static bool remove_entry(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag,
                         struct gi_error *err)
{
    uint64_t word = TIFFIsBigTIFF(tiff->tif) ? 8 : 4, count_size = word == 8 ? 8 : 2;
    uint64_t value_at = gi_tiff_find_entry(tiff, directory_at, tag), size = 4 + 2 * word;
    if (!value_at)
        return true;
    uint64_t count = gi_tiff_number_at(tiff, directory_at, (int)count_size),
             rest_at = value_at + word;
    size_t rest_bytes = directory_at + count_size + count-- * size + word - rest_at;
    uint16_t short_count = (uint16_t)count;
    void *rest = gi_alloc(1, rest_bytes);
    bool ok = gi_read_at(tiff->fd, tiff->path, rest, rest_bytes, rest_at, err) &&
              ((gi_write_at(tiff->fd, rest, rest_bytes, rest_at - size) &&
                gi_write_at(tiff->fd, word == 8 ? (void *)&count : &short_count, count_size,
                            directory_at)) ||
               gi_fail_errno(err, tiff->path, "write"));
    free(rest);
    return ok;
}

bool gi_tiff_untag_nodata(int fd, const char *name, struct gi_error *err)
{
    struct gi_tiff tiff;
    bool ok = gi_tiff_open(&tiff, fd, name, (uint64_t)lseek(fd, 0, SEEK_END), 0, err);
    for (uint64_t at = ok ? TIFFCurrentDirOffset(tiff.tif) : 0, next; at && ok; at = next) {
        next = gi_tiff_next_directory(&tiff, at);
        ok = remove_entry(&tiff, at, GI_TIFFTAG_NODATA, err);
    }
    gi_tiff_close(&tiff);
    return ok;
}

uint64_t gi_tiff_page_tags_bytes(const struct gi_page_tags *tags)
{
    if (!tags)
        return 0;
    uint64_t bytes = (uint64_t)(GI_TAGS + 5) * (ENTRY_BYTES + sizeof(struct gi_ratio));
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
