/* ImageJ's description: lines of KEY=VALUE. */
#ifndef GI_CORE_IO_IMAGEJ_H
#define GI_CORE_IO_IMAGEJ_H

#include "core/io/stack.h"

/* False if the text is not ImageJ's. The description has only the unit of a pixel's size, so
 * `pixel` brings the inverse of the file's resolution. Axes that do not come to `page_count` pages
 * are left over from another file, and ignored. */
bool gi_imagej_parse(const char *text, int page_count, struct gi_point pixel,
                     struct gi_stack *stack);

/* The caller frees it. */
char *gi_imagej_describe(const struct gi_stack *stack, int page_count);

#endif
