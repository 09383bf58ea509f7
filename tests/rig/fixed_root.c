/* With RIG_FIXED_ROOT set, paths below the working directory resolve to /proc/self/cwd/...
 * Fingerprints hash resolved paths, so this makes stored resume records valid in any folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/rig/rig.h"

char *REAL(realpath)(const char *path, char *buffer);

char *WRAPPED(realpath)(const char *path, char *buffer)
{
    char *resolved = REAL(realpath)(path, buffer);
    if (!resolved || buffer || !getenv("RIG_FIXED_ROOT"))
        return resolved;
    char *root = REAL(realpath)(".", NULL), *fixed = NULL;
    size_t length = root ? strlen(root) : 0;
    if (root && strncmp(resolved, root, length) == 0 && strchr("/", resolved[length]) &&
        asprintf(&fixed, "/proc/self/cwd%s", resolved + length) >= 0) {
        free(resolved);
        resolved = fixed;
    }
    free(root);
    return resolved;
}
