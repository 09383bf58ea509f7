/* Output paths with fields, such as {stem} and {z:03}. {{ and }} are plain braces.
 *
 * {?name} stands for a {name} that came from a variable: a field if the frame has it, else text. */
#ifndef GI_CORE_PIPELINE_PATH_TEMPLATE_H
#define GI_CORE_PIPELINE_PATH_TEMPLATE_H

#include "core/meta/field_value.h"
#include "core/pipeline/names.h"

enum gi_placeholder {
    GI_PLACEHOLDER_STEM = 1,
    GI_PLACEHOLDER_DIR = 2,
    GI_PLACEHOLDER_PAGE = 4,
    GI_PLACEHOLDER_INDEX = 8,
    GI_PLACEHOLDER_FIELD = 16, /* any other */
};

struct gi_path_fields {
    const char *source; /* the source's path below the pattern's fixed part: {dir} and {stem} */
    int64_t page, index;
    /* Optional. Gives the fields that a frame has beyond those four, or in their place. `is_sure`
     * is false for {?name}. */
    bool (*find)(const void *context, const char *name, bool is_sure, struct gi_field_value *value);
    const void *context;
};

/* With `fields`, it also refuses a placeholder that is not listed there. */
bool gi_path_template_check(const char *template, const struct gi_names *fields,
                            struct gi_error *err);

/* Adds the names of a valid template's placeholders. A padded one gets the value "0", and
 * one from a variable keeps its question mark. */
void gi_path_template_names(const char *template, struct gi_names *names);

/* Adds text to a template with its braces doubled, except for placeholders that are to be kept. */
void gi_path_template_quote(struct gi_text *template, const char *chars, size_t length,
                            bool keep_placeholders);

/* The placeholders that a valid template holds, as bits. {?name} counts as text. */
unsigned gi_path_template_uses(const char *template);

/* Fills in a valid template. An empty {dir} leaves no stray slash. The caller frees the path. */
char *gi_path_template_fill(const char *template, const struct gi_path_fields *fields);

/* The folder, as a plain path, that holds all of a valid template's files at some depth. `rest` is
 * the template of their paths below it. The caller frees it. */
char *gi_path_template_folder(const char *template, const char **rest);

/* Whether filling in a valid template could give this path. */
bool gi_path_template_matches(const char *template, const char *path);

#endif
