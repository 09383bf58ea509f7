#include "core/fs/file_list.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/fs/folders.h"
#include "core/fs/path_pattern.h"

/* In a search, a `folder` is empty or ends with a slash, and `rest` is what remains to match. */
struct search {
    struct gi_file_list *list;
    size_t below;
    gi_image_rank *rank_of;
    struct gi_error *err;
};

static bool search_under(struct search *search, const char *folder, const char *rest);

static void add_file(struct gi_file_list *list, const char *path, size_t below, int rank)
{
    *GI_APPEND(list->files, list->count) = (struct gi_listed_file){ gi_copy(path), below, rank };
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool is_pattern(const char *part)
{
    return strpbrk(part, "*?[") != NULL;
}

static const char *after_part(const char *rest)
{
    rest += strcspn(rest, "/");
    return rest + strspn(rest, "/");
}

static bool descend(struct search *search, const char *path, const char *rest)
{
    char *folder = gi_sprintf("%s/", path);
    bool ok = search_under(search, folder, rest);
    free(folder);
    return ok;
}

/* An empty `part` stands for a folder's images. A pattern that ends with `*` matches no folder,
 * not even one that is an image. */
static bool visit(struct search *search, const char *path, const struct dirent *entry,
                  const char *part, const char *rest)
{
    if (*part ? fnmatch(part, entry->d_name, FNM_PERIOD | FNM_NOESCAPE) != 0
              : entry->d_name[0] == '.')
        return true;
    bool folder = entry->d_type != DT_REG && gi_is_folder(path);
    int rank = folder || !*part ? search->rank_of(path, folder) : 0;
    if (strcmp(part, "**") == 0) /* links to folders could lead in a circle */
        return !folder || rank >= 0 || is_link(path) || descend(search, path, rest);
    if (strchr(rest, '/'))
        return !folder || descend(search, path, after_part(rest));
    if (rank >= 0 && !(folder && *part && part[strlen(part) - 1] == '*'))
        add_file(search->list, path, search->below, *part ? 0 : rank);
    return true;
}

static bool scan_folder(struct search *search, const char *folder, const char *part,
                        const char *rest)
{
    const char *name = *folder ? folder : ".";
    DIR *dir = opendir(name);
    if (!dir)
        return gi_fail_errno(search->err, name, "list");
    bool ok = true;
    const struct dirent *entry;
    while (ok && (errno = 0, entry = readdir(dir))) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *path = gi_sprintf("%s%s", folder, entry->d_name);
        ok = visit(search, path, entry, part, rest);
        free(path);
    }
    ok = ok && (errno == 0 || gi_fail_errno(search->err, name, "list"));
    closedir(dir);
    return ok;
}

static bool follow_name(struct search *search, const char *path, const char *rest)
{
    if (strchr(rest, '/'))
        return !gi_is_folder(path) || descend(search, path, after_part(rest));
    if (exists(path) && (!gi_is_folder(path) || search->rank_of(path, true) >= 0))
        add_file(search->list, path, search->below, 0);
    return true;
}

static bool search_under(struct search *search, const char *folder, const char *rest)
{
    char *part = gi_copy_part(rest, strcspn(rest, "/"));
    char *path = gi_sprintf("%s%s", folder, part);
    bool ok;
    if (*part && (!is_pattern(part) || exists(path)))
        ok = follow_name(search, path, rest);
    else
        ok = scan_folder(search, folder, part, rest) &&
             (strcmp(part, "**") != 0 || search_under(search, folder, after_part(rest)));
    free(path);
    free(part);
    return ok;
}

/* The length of the leading folders that exist as typed. */
static size_t fixed_length(const char *pattern)
{
    const char *rest = pattern + strspn(pattern, "/");
    for (bool found = true; found && strchr(rest, '/');) {
        char *folder = gi_copy_part(pattern, (size_t)(strchr(rest, '/') - pattern));
        found = gi_is_folder(folder);
        free(folder);
        if (found)
            rest = after_part(rest);
    }
    return (size_t)(rest - pattern);
}

static int compare_files(const void *a, const void *b)
{
    return gi_natural_compare(((const struct gi_listed_file *)a)->path,
                              ((const struct gi_listed_file *)b)->path);
}

/* A pattern with two `**` can reach a file in several ways. */
void gi_file_list_sort(struct gi_file_list *list)
{
    if (list->count == 0)
        return;
    qsort(list->files, list->count, sizeof *list->files, compare_files);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (strcmp(list->files[i].path, list->files[kept - 1].path) == 0)
            free(list->files[i].path);
        else
            list->files[kept++] = list->files[i];
    }
    list->count = kept;
}

int gi_file_list_lowest_rank(const struct gi_file_list *list)
{
    int lowest = INT_MAX;
    for (size_t i = 0; i < list->count; i++)
        lowest = GI_MIN(lowest, list->files[i].rank);
    return lowest;
}

void gi_file_list_keep_rank(struct gi_file_list *list, int rank)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->files[i].rank == rank)
            list->files[kept++] = list->files[i];
        else
            free(list->files[i].path);
    }
    list->left_out += list->count - kept;
    list->count = kept;
}

static bool find_matches(const char *pattern, gi_image_rank *rank_of, struct gi_file_list *list,
                         struct gi_error *err)
{
    struct search search = { list, fixed_length(pattern), rank_of, err };
    char *folder = gi_copy_part(pattern, search.below);
    bool ok = search_under(&search, folder, pattern + search.below);
    free(folder);
    if (!ok)
        gi_file_list_free(list);
    gi_file_list_sort(list);
    gi_file_list_keep_rank(list, gi_file_list_lowest_rank(list));
    return ok;
}

static size_t folder_length(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static bool find_plain(const char *path, gi_image_rank *rank_of, struct gi_file_list *list,
                       struct gi_error *err)
{
    *list = (struct gi_file_list){ 0 };
    struct stat status;
    if (stat(path, &status) != 0) {
        if (!is_pattern(path))
            return gi_fail_errno(err, path, "open");
        return find_matches(path, rank_of, list, err) &&
               (list->count > 0 ||
                gi_fail(err, GI_BAD_FILE, "%s: the pattern matches no file", path));
    }
    if (!S_ISDIR(status.st_mode) || rank_of(path, true) >= 0) {
        add_file(list, path, folder_length(path, gi_length_without_slashes(path)), 0);
        list->named_outright = true;
        return true;
    }
    char *folder = gi_sprintf("%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    bool ok = find_matches(folder, rank_of, list, err);
    free(folder);
    return ok &&
           (list->count > 0 || gi_fail(err, GI_BAD_FILE, "%s: the folder holds no image", path));
}

/* The search takes each field for a wildcard, so it may have found too much. */
static bool keep_matches(const char *path, struct gi_file_list *list, struct gi_error *err)
{
    struct gi_path_match match = { 0 };
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct gi_listed_file file = list->files[i];
        if (!match.gave_up &&
            gi_pattern_match(list->pattern, file.path + (list->pattern - path), &match))
            list->files[kept++] =
                (struct gi_listed_file){ file.path, (size_t)(list->pattern - path), file.rank };
        else
            free(file.path);
    }
    list->count = kept;
    if (!match.gave_up)
        return kept > 0 || gi_fail(err, GI_BAD_FILE, "%s: the pattern matches no file", path);
    gi_file_list_free(list);
    return gi_fail(err, GI_BAD_USAGE, "%s: the pattern can match in too many ways", path);
}

bool gi_file_list_find(const char *path, gi_image_rank *rank_of, struct gi_file_list *list,
                       struct gi_error *err)
{
    if (find_plain(path, rank_of, list, err))
        return true;
    const char *pattern = path + fixed_length(path);
    int field_count = gi_pattern_fields(pattern).count;
    if (field_count == 0)
        return false;
    gi_file_list_free(list);
    if (field_count > GI_MAX_PATH_FIELDS)
        return gi_fail(err, GI_BAD_USAGE, "a path may have at most %d fields", GI_MAX_PATH_FIELDS);
    struct gi_text glob = { 0 };
    gi_text_add(&glob, path, (size_t)(pattern - path));
    gi_pattern_add_glob(&glob, pattern);
    bool ok = find_matches(glob.chars, rank_of, list, err);
    free(glob.chars);
    list->pattern = pattern;
    return ok && keep_matches(path, list, err);
}

void gi_file_list_free(struct gi_file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list->files);
    *list = (struct gi_file_list){ 0 };
}
