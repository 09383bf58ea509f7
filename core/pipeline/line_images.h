/* The names of a one-line command's steps and images, and a `load` for each file that stands in
 * place of a name. */
#ifndef GI_CORE_PIPELINE_LINE_IMAGES_H
#define GI_CORE_PIPELINE_LINE_IMAGES_H

#include "core/pipeline/entries.h"
#include "kernels/op.h"

/* Start it zeroed. */
struct gi_line_images {
    struct gi_names names; /* of sections and images */
    struct gi_document loads;
};

/* Adds a section for the operation, with `op` unless its name says it. Takes over `name`. */
struct gi_section *gi_line_add_step(struct gi_document *document, char *name, const char *op,
                                    int number);

/* The word, or the word and a number if that name is taken. The caller frees it. */
char *gi_line_new_name(struct gi_line_images *images, const char *word);

/* A key's value, with a name in place of each file. A NULL `param` means `in`. The caller frees it.
 */
char *gi_line_name_files(struct gi_line_images *images, const struct gi_param *param,
                         const char *value, int number);

#endif
