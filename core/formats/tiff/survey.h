/* Checks a page's strips or tiles against the file, before anything is allocated for them. */
#ifndef GI_CORE_FORMATS_TIFF_SURVEY_H
#define GI_CORE_FORMATS_TIFF_SURVEY_H

#include "core/formats/tiff/grid.h"

/* Also fills in what `page` says of where its rows lie, and of the cost of reading them. */
bool gi_tiff_survey_blocks(struct gi_tiff *tiff, const struct gi_tiff_grid *grid,
                           struct gi_page *page, struct gi_error *err);

#endif
