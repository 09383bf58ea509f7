#include "core/formats/tiff/meaning.h"

#include <errno.h>
#include <float.h>

#include "core/base/memory.h"
#include "core/formats/kept.h"
#include "core/formats/tiff/metadata.h"
#include "core/meta/gdal_items.h"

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
    errno = 0;
    page->nodata = strtod(text, &end);
    if (errno == ERANGE && isinf(page->nodata)) /* the largest float64, rounded up */
        page->nodata = copysign(DBL_MAX, page->nodata);
    page->has_nodata = end != text;
    if (page->type == GI_FLOAT32 && page->bits == 24)
        page->nodata = round_to_float24(page->nodata);
    if (*end == '#') { /* old Windows run-times print 1.#INF and 1.#QNAN */
        page->nodata = strncmp(end, "#INF", 4) == 0 ? copysign(INFINITY, page->nodata) : NAN;
        return true;
    }
    return end[strspn(end, " \t\r\n")] == '\0';
}

static bool read_nodata(struct gi_tiff *tiff, struct gi_page *page, struct gi_error *err)
{
    char *nodata = gi_tiff_text(tiff, GI_TIFFTAG_NODATA);
    bool ok =
        !nodata || parse_nodata(nodata, page) ||
        gi_fail(err, GI_BAD_FILE, "%s: the nodata tag '%.40s' is not a number", tiff->path, nodata);
    free(nodata);
    return ok;
}

/* Whether the tag matches samples that are not just its value. */
static bool nodata_is_loose(const struct gi_page *page)
{
    struct gi_nodata nodata = gi_nodata_for(page->nodata, page->type);
    return page->has_nodata && nodata.matches && nodata.low != nodata.high &&
           fabs(gi_nodata_value(nodata, page->type)) != gi_sample_traits[page->type].max;
}

static void take_scales(struct gi_image_file *file, struct gi_page *page,
                        const struct gi_gdal_items *items)
{
    size_t count = (size_t)page->shape.channels;
    struct gi_scale *scales = GI_NEW(struct gi_scale, count);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        scales[i] = gi_gdal_items_scale(items, (int)i);
        any |= !gi_scales_equal(scales[i], gi_scale_of(1, 0));
    }
    page->scales = any ? gi_image_file_keep(file, scales, count * sizeof *scales) : NULL;
    free(scales);
}

static void take_hole_colour(struct gi_image_file *file, struct gi_page *page,
                             const struct gi_gdal_items *items)
{
    size_t count = (size_t)page->shape.channels;
    double *colour = GI_NEW(double, count);
    if (gi_gdal_items_hole_colour(items, page->shape.channels, colour)) {
        for (size_t i = 0; i < count && page->type == GI_FLOAT32; i++)
            colour[i] = (float)colour[i];
        if (count == 1 && !page->has_nodata) {
            page->has_nodata = true;
            page->nodata = *colour;
        } else {
            page->hole_colour = gi_image_file_keep(file, colour, count * sizeof *colour);
        }
        file->is_read_anew = true;
    }
    free(colour);
}

static enum gi_alpha read_alpha(struct gi_tiff *tiff)
{
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(tiff->tif, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[count - 1] <= GI_ALPHA ? kinds[count - 1] : GI_NO_ALPHA;
}

bool gi_tiff_read_meaning(struct gi_tiff *tiff, struct gi_image_file *file, struct gi_page *page,
                          struct gi_error *err)
{
    if (!read_nodata(tiff, page, err))
        return false;
    file->is_read_anew |= nodata_is_loose(page);
    page->alpha = page->shape.channels > 1 ? read_alpha(tiff) : GI_NO_ALPHA;
    struct gi_gdal_items items = gi_gdal_items_read(page->tags);
    if (items.count > 0) {
        take_scales(file, page, &items);
        take_hole_colour(file, page, &items);
    }
    gi_gdal_items_free(&items);
    return true;
}
