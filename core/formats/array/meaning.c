#include "core/formats/array/meaning.h"

#include "core/formats/kept.h"

void gi_array_apply_meaning(struct gi_image_file *file, gi_attribute_reader *number, void *array)
{
    double fill = number(array, "_FillValue"), missing = number(array, "missing_value");
    double factor = number(array, "scale_factor"), offset = number(array, "add_offset");
    struct gi_scale scale =
        gi_scale_of(isfinite(factor) ? factor : 1, isfinite(offset) ? offset : 0);
    if (isnan(fill))
        fill = missing;
    bool has_two_values = !isnan(missing) && missing != fill;
    if (file->pages->type == GI_FLOAT32)
        missing = (float)missing;
    const double *second =
        has_two_values ? gi_image_file_keep(file, &missing, sizeof missing) : NULL;
    for (struct gi_page *page = file->pages; page < file->pages + file->page_count; page++) {
        page->has_nodata = !isnan(fill);
        page->nodata = page->has_nodata ? fill : 0;
        page->hole_colour = second;
        gi_page_set_scale(file, page, scale, GI_SCALE_ON_REQUEST);
    }
}
