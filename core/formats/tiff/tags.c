#include "core/formats/tiff/tags.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/text.h"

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
