#include "core/fs/sidecars.h"

#include <dirent.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/text.h"

enum { LOOKUPS_BEFORE_LISTING = 24 };

/* A world file's ending replaces the image's, and the others are appended to it. */
static const struct {
    enum gi_sidecar kind;
    const char *ending;
} sidecars[] = {
    { GI_SIDECAR_AUX, ".aux.xml" }, { GI_SIDECAR_MASK, ".msk" },   { GI_SIDECAR_OVERVIEWS, ".ovr" },
    { GI_SIDECAR_WORLD, ".tfw" },   { GI_SIDECAR_WORLD, ".TFW" },  { GI_SIDECAR_WORLD, ".tifw" },
    { GI_SIDECAR_WORLD, ".pgw" },   { GI_SIDECAR_WORLD, ".pngw" }, { GI_SIDECAR_WORLD, ".jgw" },
    { GI_SIDECAR_WORLD, ".wld" },
};

static bool may_hold_sidecars(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return access(folder, F_OK) == 0;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(listing));) {
        const char *ending = strrchr(entry->d_name, '.');
        for (size_t i = 0; ending && i < GI_COUNT(sidecars); i++)
            found |= strcmp(ending, strrchr(sidecars[i].ending, '.')) == 0;
    }
    closedir(listing);
    return found;
}

static bool is_worth_looking(struct gi_sidecar_finder *finder, const char *image)
{
    bool is_new;
    int number = gi_recent_folder(&finder->folders, image, &is_new);
    if (is_new) {
        finder->lookups[number] = 0;
        finder->has_none[number] = false;
    }
    if (++finder->lookups[number] == LOOKUPS_BEFORE_LISTING)
        finder->has_none[number] = !may_hold_sidecars(finder->folders.names[number]);
    return !finder->has_none[number];
}

char *gi_find_sidecar(struct gi_sidecar_finder *finder, const char *image, enum gi_sidecar kind)
{
    if (!is_worth_looking(finder, image))
        return NULL;
    const char *ending = kind == GI_SIDECAR_WORLD ? strrchr(gi_path_name(image), '.') : NULL;
    int length = (int)(ending ? (size_t)(ending - image) : strlen(image));
    for (size_t i = 0; i < GI_COUNT(sidecars); i++) {
        /* A world file's ending starts as its image's does. */
        bool is_other_format = ending && strcmp(sidecars[i].ending, ".wld") != 0 &&
                               strncasecmp(ending, sidecars[i].ending, 2) != 0;
        if (sidecars[i].kind != kind || is_other_format)
            continue;
        char *path = gi_sprintf("%.*s%s", length, image, sidecars[i].ending);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}
