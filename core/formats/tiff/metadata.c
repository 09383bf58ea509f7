#include "core/formats/tiff/metadata.h"

#include "core/base/memory.h"
#include "core/formats/tiff/tags.h"

enum { ENTRY_BYTES = 20, BATCH_ENTRIES = 32 }; /* BigTIFF's, the larger */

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

static size_t read_at(TIFF *tif, uint64_t at, void *data, size_t bytes)
{
    uint64_t size = TIFFGetSizeProc(tif)(TIFFClientdata(tif));
    if (at >= size)
        return 0;
    TIFFGetSeekProc(tif)(TIFFClientdata(tif), at, SEEK_SET);
    return (size_t)TIFFGetReadProc(tif)(TIFFClientdata(tif), data,
                                        (tmsize_t)GI_MIN(bytes, size - at));
}

static uint64_t number_at(TIFF *tif, const uint8_t *bytes, size_t count)
{
    uint64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | bytes[TIFFIsBigEndian(tif) ? i : count - 1 - i];
    return number;
}

/* libtiff passes a resolution through a float, which turns pixels of 0.65 into 0.64999998. So this
 * finds where the two fractions lie in the file, or leaves 0. */
static void locate_resolution(TIFF *tif, uint64_t directory_at, uint64_t places[2])
{
    bool big = TIFFIsBigTIFF(tif);
    size_t word = big ? 8 : 4, head = big ? 8 : 2, entry_bytes = 4 + 2 * word;
    uint8_t batch[8 + BATCH_ENTRIES * ENTRY_BYTES];
    size_t got = read_at(tif, directory_at, batch, sizeof batch);
    uint64_t count = got >= head ? number_at(tif, batch, head) : 0;
    for (size_t at = head; count-- > 0 && at + entry_bytes <= got; at += entry_bytes) {
        uint64_t axis = number_at(tif, batch + at, 2) - TIFFTAG_XRESOLUTION;
        size_t value = at + 4 + word;
        if (axis < 2 && number_at(tif, batch + at + 2, 2) == TIFF_RATIONAL)
            places[axis] = big ? directory_at + value : number_at(tif, batch + value, word);
    }
}

static struct gi_ratio ratio_at(TIFF *tif, uint64_t place, float rounded)
{
    uint8_t bytes[8];
    if (!place || read_at(tif, place, bytes, sizeof bytes) != sizeof bytes)
        return gi_ratio_near(rounded);
    return (struct gi_ratio){ (uint32_t)number_at(tif, bytes, 4),
                              (uint32_t)number_at(tif, bytes + 4, 4) };
}

static struct gi_resolution get_resolution(TIFF *tif)
{
    float x = 0, y = 0;
    uint16_t unit = RESUNIT_INCH;
    uint64_t places[2] = { 0 };
    TIFFGetField(tif, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tif, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(tif, TIFFTAG_RESOLUTIONUNIT, &unit);
    if (x == 0 || y == 0)
        return (struct gi_resolution){ 0 };
    if (x != 1 || y != 1)
        locate_resolution(tif, TIFFCurrentDirOffset(tif), places);
    return gi_resolution_of(ratio_at(tif, places[0], x), ratio_at(tif, places[1], y), unit);
}

struct gi_page_tags gi_tiff_get_page_tags(struct gi_tiff *tiff)
{
    struct gi_page_tags tags = { .resolution = get_resolution(tiff->tif) };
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
    uint64_t directory_at = GI_ROUND_UP(tiff->size, 2), places[2] = { 0 };
    if (!TIFFSetField(tif, TIFFTAG_XRESOLUTION, 1.0) ||
        !TIFFSetField(tif, TIFFTAG_YRESOLUTION, 1.0) ||
        !TIFFSetField(tif, TIFFTAG_RESOLUTIONUNIT, resolution.unit) || !TIFFWriteDirectory(tif))
        return false;
    locate_resolution(tif, directory_at, places);
    return put_ratio(tif, places[0], resolution.x) && put_ratio(tif, places[1], resolution.y);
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
