/* Matches paths against a pattern with * ? [] ** and fields, and tells what each of them matched.
 *
 * {name} is one or more characters of a part of the path, {name:d} one or more digits, and
 * {name:04} four or more digits; each takes as few as it can. Other braces are plain text. */
#ifndef GI_CORE_FS_PATH_PATTERN_H
#define GI_CORE_FS_PATH_PATTERN_H

#include "core/base/text.h"

enum { GI_MAX_PATH_FIELDS = 16 };

struct gi_text_part {
    const char *chars;
    size_t length;
};

struct gi_path_parts {
    struct gi_text_part all[GI_MAX_PATH_FIELDS];
    int count; /* it may exceed the size of `all` */
};

/* The names of the fields, each once, in order. */
struct gi_path_parts gi_pattern_fields(const char *pattern);

/* Adds the pattern with a wildcard for each field. It matches every path that the pattern does. */
void gi_pattern_add_glob(struct gi_text *glob, const char *pattern);

struct gi_path_match {
    struct gi_path_parts fields;             /* in the order of gi_pattern_fields */
    struct gi_path_parts stars, star_places; /* what each single * matched, and where it stands */
    bool gave_up;                            /* there were too many ways to try */
};

/* The pattern may have at most GI_MAX_PATH_FIELDS fields. */
bool gi_pattern_match(const char *pattern, const char *path, struct gi_path_match *match);

/* The length of the name that the text starts with: letters, digits and _, and no digit first. */
size_t gi_field_name_length(const char *chars);

#endif
