#include "core/fs/path_pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_STEPS = 200000, MOST_DEPTH = 500 };

struct field {
    struct gi_text_part name;
    size_t least_digits; /* 0 if it takes any character */
    const char *after;
};

struct matching {
    const char *pattern;
    struct gi_path_parts names;
    struct gi_path_match *match;
    int steps, depth;
};

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

size_t gi_field_name_length(const char *chars)
{
    const unsigned char *at = (const unsigned char *)chars;
    while (isalnum(*at) || *at == '_' || *at >= 0x80)
        at++;
    return is_digit(*chars) ? 0 : (size_t)((const char *)at - chars);
}

static bool read_field(const char *at, struct field *field)
{
    if (*at++ != '{')
        return false;
    *field = (struct field){ .name = { at, gi_field_name_length(at) } };
    at += field->name.length;
    if (at[0] == ':' && (at[1] == 'd' || at[1] == '0')) {
        char *end;
        unsigned long width = strtoul(at + 1, &end, 10);
        field->least_digits = GI_MAX(width, 1);
        at = end + (*end == 'd');
    }
    field->after = at + 1;
    return field->name.length > 0 && *at == '}';
}

static int find_name(const struct gi_path_parts *names, struct gi_text_part name)
{
    for (int i = 0; i < GI_MIN(names->count, GI_MAX_PATH_FIELDS); i++)
        if (names->all[i].length == name.length &&
            strncasecmp(names->all[i].chars, name.chars, name.length) == 0)
            return i;
    return -1;
}

static void set_last(struct gi_path_parts *parts, int count, struct gi_text_part part)
{
    parts->count = count;
    if (count <= GI_MAX_PATH_FIELDS)
        parts->all[count - 1] = part;
}

struct gi_path_parts gi_pattern_fields(const char *pattern)
{
    struct gi_path_parts names = { 0 };
    struct field field;
    for (; *pattern; pattern++)
        if (read_field(pattern, &field) && find_name(&names, field.name) < 0)
            set_last(&names, names.count + 1, field.name);
    return names;
}

/* 0 unless the pattern starts with a [...] that closes within its part of the path. Brackets
 * round a field, as in image[{n}].tif, are plain text. */
static size_t class_length(const char *pattern)
{
    if (*pattern != '[')
        return 0;
    const char *at = pattern + 1 + (pattern[1] == '!' || pattern[1] == '^');
    struct field field;
    for (bool first = true; *at && *at != '/' && !read_field(at, &field); at++, first = false) {
        const char *end = at[0] == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;
        if (end && !memchr(at, '{', (size_t)(end - at)))
            at = end + 1;
        else if (*at == ']' && !first)
            return (size_t)(at - pattern) + 1;
    }
    return 0;
}

void gi_pattern_add_glob(struct gi_text *glob, const char *pattern)
{
    for (struct field field; *pattern;) {
        size_t length = GI_MAX(class_length(pattern), 1);
        bool is_field = read_field(pattern, &field);
        if (is_field || (*pattern == '[' && length == 1))
            gi_text_add_string(glob, is_field ? "?*" : "[[]");
        else
            gi_text_add(glob, pattern, length);
        pattern = is_field ? field.after : pattern + length;
    }
}

static bool match_rest(struct matching *matching, const char *pattern, const char *path);

static bool splits_character(const char *at)
{
    return (*at & 0xc0) == 0x80;
}

static bool match_field(struct matching *matching, struct field field, const char *path)
{
    struct gi_text_part *value =
        &matching->match->fields.all[find_name(&matching->names, field.name)];
    size_t most = field.least_digits ? strspn(path, "0123456789") : strcspn(path, "/");
    if (value->chars)
        return value->length <= most && strncmp(path, value->chars, value->length) == 0 &&
               match_rest(matching, field.after, path + value->length);
    for (size_t length = GI_MAX(field.least_digits, 1); length <= most; length++) {
        *value = (struct gi_text_part){ path, length };
        if ((length == most || !splits_character(path + length)) &&
            match_rest(matching, field.after, path + length))
            return true;
    }
    value->chars = NULL;
    return false;
}

/* A star takes as much as it can, but leaves a number whole for a field of digits after it. */
static bool match_star(struct matching *matching, const char *pattern, const char *path)
{
    struct gi_path_match *match = matching->match;
    struct field next;
    bool before_number = read_field(pattern + 1, &next) && next.least_digits == 1;
    int number = match->stars.count + 1;
    for (size_t length = strcspn(path, "/") + 1; length-- > 0;) {
        if (length > 0 && (before_number ? is_digit(path[length - 1])
                                         : pattern[1] == '{' && splits_character(path + length)))
            continue;
        set_last(&match->stars, number, (struct gi_text_part){ path, length });
        set_last(&match->star_places, number, (struct gi_text_part){ pattern, 1 });
        if (match_rest(matching, pattern + 1, path + length))
            return true;
    }
    match->stars.count = match->star_places.count = number - 1;
    return false;
}

static bool match_any_depth(struct matching *matching, const char *rest, const char *path)
{
    rest += strspn(rest, "/");
    for (const char *slash; !match_rest(matching, rest, path); path = slash + 1)
        if (!(slash = strchr(path, '/')))
            return false;
    return true;
}

/* Moves both past one character of the path. */
static bool match_character(const char **pattern, const char **path)
{
    size_t length = class_length(*pattern);
    bool matches = **pattern == **path;
    if (length > 0 || **pattern == '?') {
        char *class = gi_copy_part(*pattern, GI_MAX(length, 1));
        matches =
            **path && fnmatch(class, (char[]){ **path, '\0' }, FNM_NOESCAPE | FNM_PATHNAME) == 0;
        free(class);
    }
    bool is_slash = **pattern == '/';
    *pattern += is_slash ? strspn(*pattern, "/") : GI_MAX(length, 1);
    *path += is_slash ? strspn(*path, "/") : matches;
    return matches;
}

/* A file or folder that has the very name of a part matches it, as in the search for files. */
static bool is_own_name(const char *pattern, size_t length, const char *path)
{
    return memchr(pattern, '[', length) && !memchr(pattern, '{', length) &&
           strcspn(path, "/") == length && strncmp(pattern, path, length) == 0;
}

static bool match_pieces(struct matching *matching, const char *pattern, const char *path)
{
    for (struct field field;;) {
        if (pattern == matching->pattern || pattern[-1] == '/') {
            size_t length = strcspn(pattern, "/");
            if (!*pattern) /* the images of a folder */
                return !strchr(path, '/');
            if (length == 2 && strncmp(pattern, "**", 2) == 0)
                return !pattern[2] || match_any_depth(matching, pattern + 2, path);
            if (is_own_name(pattern, length, path))
                return match_rest(matching, pattern + length, path + length);
        }
        if (!*pattern)
            return !*path;
        if (read_field(pattern, &field))
            return match_field(matching, field, path);
        if (*pattern == '*')
            return match_star(matching, pattern, path);
        if (!match_character(&pattern, &path))
            return false;
    }
}

static bool match_rest(struct matching *matching, const char *pattern, const char *path)
{
    matching->match->gave_up |= ++matching->steps > MOST_STEPS || matching->depth == MOST_DEPTH;
    matching->depth++;
    bool matches = !matching->match->gave_up && match_pieces(matching, pattern, path);
    matching->depth--;
    return matches;
}

bool gi_pattern_match(const char *pattern, const char *path, struct gi_path_match *match)
{
    struct matching matching = { pattern, gi_pattern_fields(pattern), match, 0, 0 };
    *match = (struct gi_path_match){ .fields.count = matching.names.count };
    return match_rest(&matching, pattern, path);
}
