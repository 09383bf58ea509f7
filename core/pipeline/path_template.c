#include "core/pipeline/path_template.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/base/spelling.h"
#include "core/base/text.h"

enum { MAX_PADDING = 32 };

/* In the order of the bits of enum gi_placeholder. */
static const char *const placeholder_names[] = { "stem", "dir", "page", "index" };

/* One plain character, or one placeholder. */
struct piece {
    unsigned placeholder;
    char character;
    int padding;
};

static bool find_placeholder(const char *name, struct piece *piece, struct gi_error *err)
{
    struct gi_speller speller = { .typed = name };
    for (size_t i = 0; i < GI_COUNT(placeholder_names); i++) {
        if (strcasecmp(name, placeholder_names[i]) == 0) {
            piece->placeholder = 1u << i;
            return true;
        }
        gi_speller_offer(&speller, placeholder_names[i]);
    }
    if (speller.nearest[0])
        return gi_fail(err, GI_BAD_USAGE, "unknown placeholder {%s}; did you mean {%s}?", name,
                       speller.nearest);
    return gi_fail(err, GI_BAD_USAGE,
                   "unknown placeholder {%.100s}: there are {stem}, {dir}, {page} and {index}; a "
                   "variable is ${name}, and {{ is a plain brace",
                   name);
}

static bool read_padding(const char *name, const char *format, struct piece *piece,
                         struct gi_error *err)
{
    if (!(piece->placeholder & (GI_PLACEHOLDER_PAGE | GI_PLACEHOLDER_INDEX)))
        return gi_fail(err, GI_BAD_USAGE, "{%s} is not a number, so it cannot be padded", name);
    char *end;
    long padding = strtol(format, &end, 10);
    if (format[0] != '0' || padding > MAX_PADDING || (*end && strcmp(end, "d") != 0))
        return gi_fail(err, GI_BAD_USAGE,
                       "{%s:%.100s} is no padding: write a zero and up to %d digits, as in {%s:04}",
                       name, format, MAX_PADDING, name);
    piece->padding = (int)padding;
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
    char *format = gi_copy_part(start + 1, (size_t)(close - start - 1));
    char *name = strsep(&format, ":");
    bool ok =
        find_placeholder(name, piece, err) && (!format || read_padding(name, format, piece, err));
    free(name);
    return ok;
}

bool gi_path_template_check(const char *template, struct gi_error *err)
{
    struct piece piece;
    while (*template)
        if (!read_piece(&template, &piece, err))
            return false;
    return true;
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

void gi_path_template_quote(struct gi_text *template, const char *chars, size_t length,
                            bool keep_placeholders)
{
    for (size_t at = 0, kept; at < length; at += GI_MAX(kept, 1)) {
        kept = keep_placeholders ? placeholder_length(chars + at, length - at) : 0;
        gi_text_add(template, chars + at, GI_MAX(kept, 1));
        if (!kept && (chars[at] == '{' || chars[at] == '}'))
            gi_text_add(template, chars + at, 1);
    }
}

unsigned gi_path_template_uses(const char *template)
{
    unsigned uses = 0;
    struct piece piece;
    struct gi_error err;
    while (*template && read_piece(&template, &piece, &err))
        uses |= piece.placeholder;
    return uses;
}

static void add_piece(struct gi_text *path, struct piece piece, const struct gi_path_fields *fields)
{
    const char *source = fields->source ? fields->source : "";
    const char *slash = strrchr(source, '/');
    const char *name = slash ? slash + 1 : source;
    const char *dot = strrchr(name, '.');
    if (piece.placeholder == GI_PLACEHOLDER_STEM)
        gi_text_add(path, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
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
    while (*template && read_piece(&template, &piece, &err) && !piece.placeholder) {
        gi_text_add(&folder, &piece.character, 1);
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
static size_t longest_match(unsigned placeholder, const char *path)
{
    if (placeholder == GI_PLACEHOLDER_DIR)
        return strlen(path);
    return placeholder == GI_PLACEHOLDER_STEM ? strcspn(path, "/") : strspn(path, "0123456789");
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
            size_t most = piece.placeholder ? longest_match(piece.placeholder, path + at)
                                            : path[at] == piece.character;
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
