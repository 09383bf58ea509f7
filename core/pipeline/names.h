/* Lists of names, and the names of fields. */
#ifndef GI_CORE_PIPELINE_NAMES_H
#define GI_CORE_PIPELINE_NAMES_H

#include "core/base/error.h"
#include "kernels/op.h"

/* The fields that any frame may have, and that need no declaring. */
enum gi_common_field {
    GI_FIELD_FILE,
    GI_FIELD_STEM,
    GI_FIELD_DIR,
    GI_FIELD_PAGE,
    GI_FIELD_INDEX,
    GI_FIELD_CHANNEL,
    GI_FIELD_Z,
    GI_FIELD_T,
    GI_FIELD_PIXEL_WIDTH,
    GI_FIELD_PIXEL_HEIGHT,
    GI_COMMON_FIELDS,
};

extern const char *const gi_common_field_names[GI_COMMON_FIELDS];

/* In any letter case. -1 if it is not listed. */
int gi_names_find(const struct gi_names *names, const char *name);
/* Adds a copy, unless the name is listed. */
void gi_names_add(struct gi_names *names, const char *chars, size_t length);
void gi_names_free(struct gi_names *names);

/* `names` starts zeroed. Call gi_names_free even after a failure. */
bool gi_names_parse(const char *text, bool takes_values, struct gi_names *names,
                    struct gi_error *err);

/* The end of a message about a name that is not among these fields. The caller frees it. */
char *gi_field_advice(const struct gi_names *fields, const char *name);

#endif
