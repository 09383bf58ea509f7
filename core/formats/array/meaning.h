/* What an array's samples mean, by the attributes of the CF conventions. NetCDF, xarray and GDAL
 * write these. */
#ifndef GI_CORE_FORMATS_ARRAY_MEANING_H
#define GI_CORE_FORMATS_ARRAY_MEANING_H

#include "core/formats/format.h"

/* The number that the array's attribute of this name holds, or NaN. */
typedef double gi_attribute_reader(void *array, const char *name);

/* Gives the file's pages their nodata values, and a scale for load's `scaled`. */
void gi_array_apply_meaning(struct gi_image_file *file, gi_attribute_reader *number, void *array);

/* NaN needs no attribute. */
static inline bool gi_array_tags_nodata(const struct gi_layout *layout)
{
    return layout->has_nodata && !isnan(layout->nodata);
}

#endif
