/* Paths in a given order: typed, or in a text file as people and their tools write one. */
#include <stdio.h>

#include "core/base/decode.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/fs/file_list.h"
#include "core/fs/folders.h"
#include "core/fs/paths.h"

/* A line that names an existing file is taken literally. NULL if the line has no path.
 */
static char *path_on_line(char *line)
{
    if (gi_path_exists(line))
        return line;
    line += strspn(line, " \t");
    if (*line == '#' || *line == ';')
        return gi_path_exists(line) ? line : NULL;
    bool is_quoted = *line == '"' || *line == '\'';
    char *close = is_quoted ? strrchr(line + 1, *line) : NULL;
    if (close) {
        *close = '\0';
        return line[1] ? line + 1 : NULL;
    }
    for (char *at = line; *at; at++)
        if ((*at == ' ' || *at == '\t') && (at[1] == '#' || at[1] == ';'))
            at[1] = '\0';
    for (size_t length = strlen(line); length > 0 && strchr(" \t", line[length - 1]);)
        line[--length] = '\0';
    return *line ? line : NULL;
}

static bool check_not_beside(const char *list_path, const char *path, struct gi_error *err)
{
    char *folder = gi_path_folder(list_path), *beside = gi_sprintf("%s/%s", folder, path);
    bool ok = path[0] == '/' || gi_path_exists(path) || !gi_path_exists(beside) ||
              gi_fail(err, GI_BAD_FILE,
                      "%s: its paths start at the working directory, but %s lies beside the list",
                      list_path, path);
    free(beside);
    free(folder);
    return ok;
}

static bool add_lines(char *text, const char *list_path, struct gi_file_list *list,
                      struct gi_error *err)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        char *typed = gi_copy(line), *path = path_on_line(line);
        /* A trailing comment is cut off only if the text before it names an existing file. */
        if (path && !gi_path_exists(path) && strpbrk(typed, "#;") && !strpbrk(typed, "\"'"))
            path = typed;
        if (path)
            *GI_APPEND(list->files, list->count) =
                (struct gi_listed_file){ .path = gi_copy(path), .below = 0 };
        free(typed);
    }
    if (list->count == 0)
        return gi_fail(err, GI_BAD_FILE, "%s: the list names no file", list_path);
    return check_not_beside(list_path, list->files->path, err);
}

static void skip_shared_folders(struct gi_file_list *list)
{
    const char *first = list->files[0].path;
    size_t shared = strlen(first);
    for (size_t i = 1; i < list->count; i++) {
        size_t same = 0;
        while (same < shared && list->files[i].path[same] == first[same])
            same++;
        shared = same;
    }
    while (shared > 0 && first[shared - 1] != '/')
        shared--;
    for (size_t i = 0; i < list->count; i++)
        list->files[i].below = shared;
}

static bool add_found(const char *path, gi_image_rank *rank_of, struct gi_file_list *list,
                      struct gi_error *err)
{
    struct gi_file_list part;
    bool is_found = gi_file_list_find(path, rank_of, &part, err), has_fields = part.pattern;
    for (size_t i = 0; i < (is_found ? part.count : 1); i++)
        *GI_APPEND(list->files, list->count) =
            (struct gi_listed_file){ .path = gi_copy(is_found ? part.files[i].path : path) };
    list->left_out += part.left_out;
    gi_file_list_free(&part);
    return !is_found || !has_fields ||
           gi_fail(err, GI_BAD_USAGE, "%s: a pattern with fields must be the only path", path);
}

bool gi_file_list_join(const char *first, const char *others, gi_image_rank *rank_of,
                       struct gi_file_list *list, struct gi_error *err)
{
    *list = (struct gi_file_list){ 0 };
    char *copy = gi_copy(others);
    bool ok = add_found(first, rank_of, list, err);
    for (char *rest = copy; ok && rest;)
        ok = add_found(strsep(&rest, "\n"), rank_of, list, err);
    free(copy);
    if (ok)
        skip_shared_folders(list);
    else
        gi_file_list_free(list);
    return ok;
}

static bool read_bytes(const char *path, struct gi_text *bytes, struct gi_error *err)
{
    enum { MOST_BYTES = 1 << 30 };
    FILE *stream = fopen(path, "re");
    if (!stream)
        return gi_fail_errno(err, path, "open");
    char part[4096];
    for (size_t got = 1; got > 0 && bytes->length <= MOST_BYTES; gi_text_add(bytes, part, got))
        got = fread(part, 1, sizeof part, stream);
    bool ok = !ferror(stream) || gi_fail_errno(err, path, "read");
    fclose(stream);
    return ok && (bytes->length <= MOST_BYTES ||
                  gi_fail(err, GI_BAD_FILE, "%s: a list may have at most 1 GiB", path));
}

bool gi_file_list_read(const char *list_path, struct gi_file_list *list, struct gi_error *err)
{
    *list = (struct gi_file_list){ 0 };
    struct gi_text bytes = { 0 };
    const char *cause;
    char *text = NULL;
    bool ok = read_bytes(list_path, &bytes, err) &&
              ((text = gi_decode_text((unsigned char *)bytes.chars, bytes.length, &cause)) ||
               gi_fail(err, GI_BAD_FILE, "%s: a list must be text with a path on each line, but %s",
                       list_path, cause)) &&
              add_lines(text, list_path, list, err);
    if (ok)
        skip_shared_folders(list);
    else
        gi_file_list_free(list);
    free(text);
    free(bytes.chars);
    return ok;
}
