/* Compares two files, or two trees of them. */
#ifndef GI_CORE_COMPARE_PATHS_H
#define GI_CORE_COMPARE_PATHS_H

#include "core/compare/comparison.h"

/* Always adds at least one comparison, which may just report an error. */
void gi_compare_paths(struct gi_comparing *comparing, const char *result, const char *reference,
                      const struct gi_tolerance *tolerance, struct gi_comparisons *list);

#endif
