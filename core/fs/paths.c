#include "core/fs/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/base/text.h"

const char *gi_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *gi_path_folder(const char *path)
{
    size_t length = (size_t)(gi_path_name(path) - path);
    return length == 0 ? gi_copy(".") : gi_copy_part(path, GI_MAX(length - 1, 1));
}

char *gi_path_beside(const char *path, const char *name)
{
    return gi_sprintf("%.*s%s", (int)(gi_path_name(path) - path), path, name);
}

int gi_recent_folder(struct gi_recent_folders *recent, const char *path, bool *is_new)
{
    char *folder = gi_path_folder(path);
    for (unsigned age = 1; age <= GI_MIN(recent->added, GI_RECENT_FOLDERS); age++) {
        int number = (int)((recent->added - age) % GI_RECENT_FOLDERS);
        if (strcmp(recent->names[number], folder) == 0) {
            free(folder);
            *is_new = false;
            return number;
        }
    }
    int number = (int)(recent->added++ % GI_RECENT_FOLDERS);
    free(recent->names[number]);
    recent->names[number] = folder;
    *is_new = true;
    return number;
}

void gi_recent_folders_free(struct gi_recent_folders *recent)
{
    for (int i = 0; i < GI_RECENT_FOLDERS; i++)
        free(recent->names[i]);
}

static char *join(const char *folder, const char *name, size_t length)
{
    return gi_sprintf("%s/%.*s", strcmp(folder, "/") == 0 ? "" : folder, (int)length, name);
}

/* A part that does not exist will be made as a plain folder, so it resolves as it is spelt. */
static char *descend(const char *folder, const char *part, size_t length)
{
    if (length == 0 || (length == 1 && part[0] == '.'))
        return gi_copy(folder);
    if (length == 2 && part[0] == '.' && part[1] == '.')
        return gi_path_folder(folder);
    char *spelt = join(folder, part, length), *real = realpath(spelt, NULL);
    if (!real)
        return spelt;
    free(spelt);
    return real;
}

static char *resolve_folder(const char *folder)
{
    char *resolved = realpath(folder, NULL);
    if (resolved)
        return resolved;
    resolved = realpath(folder[0] == '/' ? "/" : ".", NULL);
    if (!resolved)
        return gi_copy(folder);
    for (const char *part = folder; *part; part += *part == '/') {
        size_t length = strcspn(part, "/");
        char *deeper = descend(resolved, part, length);
        free(resolved);
        resolved = deeper;
        part += length;
    }
    return resolved;
}

char *gi_path_resolve(struct gi_path_resolver *resolver, const char *path)
{
    bool is_new;
    struct stat status;
    int number = gi_recent_folder(&resolver->folders, path, &is_new);
    if (is_new) {
        free(resolver->resolved[number]);
        resolver->resolved[number] = resolve_folder(resolver->folders.names[number]);
        resolver->is_missing[number] = stat(resolver->resolved[number], &status) != 0;
    }
    const char *folder = resolver->resolved[number], *name = gi_path_name(path);
    char *resolved = join(folder, name, strlen(name));
    if (resolver->is_missing[number] || lstat(resolved, &status) != 0 || !S_ISLNK(status.st_mode))
        return resolved;
    free(resolved);
    return descend(folder, name, strlen(name));
}

void gi_path_resolver_free(struct gi_path_resolver *resolver)
{
    gi_recent_folders_free(&resolver->folders);
    for (int i = 0; i < GI_RECENT_FOLDERS; i++)
        free(resolver->resolved[i]);
    *resolver = (struct gi_path_resolver){ 0 };
}

bool gi_make_folders(const char *folder)
{
    char *path = gi_copy(folder);
    bool ok = true;
    for (char *end = path + (*path != '\0'); ok; end++) {
        char found = *end;
        if (found != '/' && found != '\0')
            continue;
        *end = '\0';
        ok = mkdir(path, 0777) == 0 || errno == EEXIST;
        *end = found;
        if (found == '\0')
            break;
    }
    int cause = errno;
    free(path);
    errno = cause;
    return ok;
}
