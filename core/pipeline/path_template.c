#include "core/pipeline/path_template.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/base/spelling.h"
#include "core/formats/registry.h"
#include "core/fs/path_pattern.h"

enum { MAX_PADDING = 32 };

/* In the order of the bits of enum gi_placeholder. */
static const char *const placeholder_names[] = { "stem", "dir", "page", "index" };

/* One plain character, or one placeholder. */
struct piece {
    unsigned placeholder;
    char character;
    char name[GI_SPELLING_MAX];
    int padding;
    bool is_padded;
    struct gi_text_part maybe_text; /* of {?name}: what follows the question mark */
};

static bool refuse_placeholder(const char *name, const struct gi_names *fields,
                               struct gi_error *err)
{
    struct gi_speller speller = { .typed = name };
    for (int i = 0; fields && i < fields->count; i++)
        if (fields->all[i].name[1])
            gi_speller_offer(&speller, fields->all[i].name);
    if (speller.nearest[0])
        return gi_fail(err, GI_BAD_USAGE, "unknown placeholder {%s}; did you mean {%s}?", name,
                       speller.nearest);
    return gi_fail(err, GI_BAD_USAGE,
                   "unknown placeholder {%.100s}: there are {stem}, {dir}, {page}, {index} and the "
                   "fields that a load names; a variable is ${name}, and {{ is a plain brace",
                   name);
}

static bool name_piece(const char *name, struct piece *piece, struct gi_error *err)
{
    if (!*name || name[gi_field_name_length(name)] || strlen(name) >= sizeof piece->name)
        return refuse_placeholder(name, NULL, err);
    memcpy(piece->name, name, strlen(name));
    piece->placeholder = GI_PLACEHOLDER_FIELD;
    for (size_t i = 0; i < GI_COUNT(placeholder_names); i++)
        if (strcasecmp(name, placeholder_names[i]) == 0)
            piece->placeholder = 1u << i;
    return true;
}

static bool read_padding(const char *name, const char *format, struct piece *piece,
                         struct gi_error *err)
{
    if (piece->placeholder & (GI_PLACEHOLDER_STEM | GI_PLACEHOLDER_DIR))
        return gi_fail(err, GI_BAD_USAGE, "{%s} is not a number, so it cannot be padded", name);
    char *end;
    long padding = strtol(format, &end, 10);
    if ((format[0] != '0' && format[0] != 'd') || padding > MAX_PADDING ||
        (*end && strcmp(end, "d") != 0))
        return gi_fail(err, GI_BAD_USAGE,
                       "{%s:%.100s} is no padding: write a zero and up to %d digits, as in {%s:04}",
                       name, format, MAX_PADDING, name);
    piece->padding = (int)padding;
    piece->is_padded = format[0] == '0';
    return true;
}

/* Moves `at` past the piece. */
static bool read_piece(const char **at, struct piece *piece, struct gi_error *err)
{
    const char *start = *at;
    *piece = (struct piece){ .character = *start };
    bool is_brace = *start == '{' || *start == '}';
    if (!is_brace || start[1] == start[0]) {
        *at += is_brace ? 2 : 1;
        return true;
    }
    const char *close = strchr(start, '}');
    if (*start == '}' || !close)
        return gi_fail(err, GI_BAD_USAGE, "a %c has no partner; write it twice for a plain brace",
                       *start);
    *at = close + 1;
    if (*++start == '?') {
        start++;
        piece->maybe_text = (struct gi_text_part){ start, (size_t)(*at - start) };
    }
    char *format = gi_copy_part(start, (size_t)(close - start));
    char *name = strsep(&format, ":");
    bool ok = name_piece(name, piece, err) && (!format || read_padding(name, format, piece, err));
    free(name);
    return ok;
}

bool gi_path_template_check(const char *template, const struct gi_names *fields,
                            struct gi_error *err)
{
    for (struct piece piece; *template;) {
        if (!read_piece(&template, &piece, err))
            return false;
        if (fields && piece.placeholder == GI_PLACEHOLDER_FIELD && !piece.maybe_text.chars &&
            gi_names_find(fields, piece.name) < 0)
            return refuse_placeholder(piece.name, fields, err);
    }
    return true;
}

void gi_path_template_names(const char *template, struct gi_names *names)
{
    struct piece piece;
    struct gi_error err;
    while (*template && read_piece(&template, &piece, &err))
        if (piece.placeholder)
            *GI_APPEND(names->all, names->count) =
                (struct gi_name){ gi_sprintf("%s%s", piece.maybe_text.chars ? "?" : "", piece.name),
                                  piece.is_padded ? gi_copy("0") : NULL };
}

/* 0 unless the text starts with a placeholder. A misspelt one counts, so that it is reported. */
static size_t placeholder_length(const char *chars, size_t length)
{
    const char *close = *chars == '{' ? memchr(chars, '}', GI_MIN(length, GI_SPELLING_MAX)) : NULL;
    if (!close)
        return 0;
    char *name = gi_copy_part(chars + 1, strcspn(chars + 1, ":}"));
    struct gi_speller speller = { .typed = name };
    for (size_t i = 0; i < GI_COUNT(placeholder_names) && !strchr(name, '{'); i++)
        gi_speller_offer(&speller, placeholder_names[i]);
    free(name);
    return speller.nearest[0] ? (size_t)(close - chars) + 1 : 0;
}

/* 0 unless the text starts with something that could be a field. */
static size_t field_length(const char *chars, size_t length)
{
    const char *close = *chars == '{' ? memchr(chars, '}', GI_MIN(length, GI_SPELLING_MAX)) : NULL;
    if (!close || gi_field_name_length(chars + 1) == 0)
        return 0;
    char *copy = gi_copy_part(chars, (size_t)(close - chars) + 1);
    struct gi_error err;
    length = gi_path_template_check(copy, NULL, &err) ? strlen(copy) : 0;
    free(copy);
    return length;
}

void gi_path_template_quote(struct gi_text *template, const char *chars, size_t length,
                            bool keep_placeholders)
{
    for (size_t at = 0, taken; at < length; at += taken) {
        size_t known = keep_placeholders ? placeholder_length(chars + at, length - at) : 0;
        size_t maybe = keep_placeholders ? field_length(chars + at, length - at) : 0;
        taken = GI_MAX(GI_MAX(known, maybe), 1);
        gi_text_add(template, chars + at, 1);
        if (maybe && !known)
            gi_text_add(template, "?", 1);
        else if (!known && (chars[at] == '{' || chars[at] == '}'))
            gi_text_add(template, chars + at, 1);
        gi_text_add(template, chars + at + 1, taken - 1);
    }
}

unsigned gi_path_template_uses(const char *template)
{
    unsigned uses = 0;
    struct piece piece;
    struct gi_error err;
    while (*template && read_piece(&template, &piece, &err))
        uses |= piece.maybe_text.chars ? 0 : piece.placeholder;
    return uses;
}

/* The value stays within one part of the path, and can neither hide a file nor lead upward. */
static void add_value(struct gi_text *path, struct gi_field_value value, struct piece piece)
{
    struct gi_number_label label;
    const char *text = gi_field_spelling(value, &label);
    if (piece.is_padded && !isnan(value.number)) {
        bool is_negative = *text == '-';
        gi_text_add(path, "-", is_negative);
        text += is_negative;
        while (text[0] == '0' && text[1] >= '0' && text[1] <= '9')
            text++;
        for (size_t length = strlen(text) + is_negative; length < (size_t)piece.padding; length++)
            gi_text_add(path, "0", 1);
    }
    gi_text_add(path, "_", !*text);
    for (const char *at = text; *at; at++) {
        bool is_unsafe = *at == '/' || (unsigned char)*at < ' ' || (*at == '.' && at == text);
        gi_text_add(path, is_unsafe ? "_" : at, 1);
    }
}

static void add_piece(struct gi_text *path, struct piece piece, const struct gi_path_fields *fields)
{
    struct gi_field_value value = GI_NO_FIELD_VALUE;
    bool found =
        fields->find && fields->find(fields->context, piece.name, !piece.maybe_text.chars, &value);
    if (!found && piece.maybe_text.chars) {
        gi_text_printf(path, "{%.*s", (int)piece.maybe_text.length, piece.maybe_text.chars);
        return;
    }
    if (found || piece.placeholder == GI_PLACEHOLDER_FIELD) {
        add_value(path, value, piece);
        return;
    }
    const char *source = fields->source ? fields->source : "";
    const char *slash = strrchr(source, '/');
    const char *name = slash ? slash + 1 : source;
    if (piece.placeholder == GI_PLACEHOLDER_STEM)
        gi_text_add(path, name, gi_stem_length(name));
    else if (piece.placeholder == GI_PLACEHOLDER_DIR)
        gi_text_add(path, source, slash ? (size_t)(slash - source) : 0);
    else
        gi_text_printf(path, "%0*" PRId64, piece.padding,
                       piece.placeholder == GI_PLACEHOLDER_PAGE ? fields->page : fields->index);
}

char *gi_path_template_fill(const char *template, const struct gi_path_fields *fields)
{
    struct gi_text path = { 0 };
    struct piece piece;
    struct gi_error err;
    while (*template && read_piece(&template, &piece, &err)) {
        if (!piece.placeholder) {
            gi_text_add(&path, &piece.character, 1);
            continue;
        }
        add_piece(&path, piece, fields);
        /* Left in, this slash would turn {dir}/x.tif into an absolute path. */
        if (path.length == 0 || path.chars[path.length - 1] == '/')
            template += strspn(template, "/");
    }
    return gi_text_take(&path);
}

char *gi_path_template_folder(const char *template, const char **rest)
{
    struct gi_text folder = { 0 };
    struct piece piece;
    struct gi_error err;
    size_t length = 0;
    *rest = template;
    while (*template && read_piece(&template, &piece, &err) &&
           (!piece.placeholder || piece.maybe_text.chars)) {
        gi_text_add(&folder, &piece.character, 1);
        gi_text_add(&folder, piece.maybe_text.chars ? piece.maybe_text.chars : "",
                    piece.maybe_text.length);
        if (piece.character == '/') {
            length = folder.length;
            *rest = template;
        }
    }
    char *path = length ? gi_copy_part(folder.chars, length) : gi_copy(".");
    free(folder.chars);
    return path;
}

/* How many of the path's next characters the placeholder could have made, at most. */
static size_t longest_match(const struct piece *piece, const char *path)
{
    if (piece->placeholder == GI_PLACEHOLDER_DIR)
        return strlen(path);
    bool is_text = piece->placeholder & (GI_PLACEHOLDER_STEM | GI_PLACEHOLDER_FIELD) ||
                   piece->maybe_text.chars;
    return is_text ? strcspn(path, "/") : strspn(path, "0123456789");
}

bool gi_path_template_matches(const char *template, const char *path)
{
    /* One flag for each place in the path: whether the pieces so far can end there. */
    size_t length = strlen(path);
    bool *reached = GI_NEW(bool, length + 1);
    struct piece piece = { 0 };
    struct gi_error err;
    reached[0] = true;
    for (bool after_dir = false; *template && read_piece(&template, &piece, &err);
         after_dir = piece.placeholder == GI_PLACEHOLDER_DIR ||
                     (after_dir && piece.character == '/')) {
        for (size_t at = length + 1; at-- > 0;) {
            if (!reached[at])
                continue;
            size_t most =
                piece.placeholder ? longest_match(&piece, path + at) : path[at] == piece.character;
            for (size_t i = 1; i <= most; i++)
                reached[at + i] = true;
            bool slash_goes =
                after_dir && piece.character == '/' && (at == 0 || path[at - 1] == '/');
            reached[at] = piece.placeholder == GI_PLACEHOLDER_DIR || slash_goes;
        }
    }
    bool matches = reached[length];
    free(reached);
    return matches;
}
