/* Reads the same rows of two image files of one shape, side by side and a band at a time. */
#ifndef GI_CORE_COMPARE_ROW_WALK_H
#define GI_CORE_COMPARE_ROW_WALK_H

#include "core/compare/tally.h"

/* A range of rows, which may span pages. `end_row` is exclusive. */
struct gi_stretch {
    int first_page, first_row;
    int last_page, end_row;
};

/* Returns false to end the walk early. */
typedef bool gi_row_visit(void *context, struct gi_row_pair *pair);

/* `files` are the result and the reference. The visitor's pair has `verdicts` set to NULL. */
bool gi_walk_rows(const struct gi_image_file files[2], struct gi_stretch stretch,
                  gi_row_visit *visit, void *context, struct gi_error *err);

#endif
