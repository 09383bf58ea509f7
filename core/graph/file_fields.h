/* The fields that a `load` step declares, and their values for each page of a file. */
#ifndef GI_CORE_GRAPH_FILE_FIELDS_H
#define GI_CORE_GRAPH_FILE_FIELDS_H

#include "core/fs/path_pattern.h"
#include "core/meta/field_value.h"
#include "core/pipeline/file_ops.h"
#include "core/pipeline/names.h"

enum { GI_MAX_FIELDS = 64 };
typedef uint64_t gi_field_set; /* a bit for each of a load's fields */

struct gi_field {
    char *name;
    enum { GI_FIELD_OWN, GI_FIELD_IN_PATH, GI_FIELD_IN_AXES, GI_FIELD_IN_HEADER } origin;
    int slot; /* its number among those of the same origin */
};

/* The fields of a series. All series that take their frames from one load share `all`, which
 * starts with those of enum gi_common_field. */
struct gi_fields {
    struct gi_field *all;
    int count;
    gi_field_set known;   /* those that its frames have */
    gi_field_set keys;    /* those that tell them apart */
    gi_field_set named;   /* by the path, `axes`, `fields` or `by` */
    gi_field_set grouped; /* by `by` */
    gi_field_set pinned;  /* no longer keys, because one value was picked */
};

static inline gi_field_set gi_field_bit(int field)
{
    return (gi_field_set)1 << field;
}

static inline void gi_fields_pin(struct gi_fields *fields, gi_field_set set)
{
    fields->pinned |= set & fields->known;
    fields->keys &= ~set;
}

/* `pattern` is the part of the path that has fields, or NULL. Always call gi_fields_free. */
bool gi_fields_declare(const struct gi_load_args *args, const char *pattern,
                       struct gi_fields *fields, struct gi_error *err);
void gi_fields_free(struct gi_fields *fields);

/* In any letter case; it need not be known. -1 if there is none. */
int gi_fields_find(const struct gi_fields *fields, const char *name);

/* The values for one file. */
struct gi_file_fields {
    char *stem, *dir;
    char **texts; /* those of the path, and then each header field's for each page */
    size_t text_count;
    int path_count;
    int *axis_lengths; /* NULL unless `axes` fits the file */
};

/* `below` is the file's path after the pattern's fixed part. It need not be readable. */
void gi_file_fields_from_path(const char *pattern, const char *below,
                              struct gi_file_fields *values);
/* Then `axes` and `fields`. Any thread may call it. */
bool gi_file_fields_from_header(const struct gi_load_args *args, const struct gi_fields *fields,
                                const struct gi_image_file *file, struct gi_file_fields *values,
                                struct gi_error *err);
void gi_file_fields_free(struct gi_file_fields *values);

/* Any field but `index` and the pixel's size. */
struct gi_field_value gi_page_field(const struct gi_load_args *args, const struct gi_fields *fields,
                                    const struct gi_image_file *file,
                                    const struct gi_file_fields *values, int page, int field);

#endif
