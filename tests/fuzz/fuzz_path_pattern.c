/* Any bytes as a pattern, and after a line break a path. Each field that matches must be a piece of
 * the path that is not empty and has no slash. */
#include <stdlib.h>

#include "core/fs/path_pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = gi_copy_part((const char *)data, size);
    size_t length = strcspn(text, "\n");
    char *pattern = gi_copy_part(text, length), *path = gi_copy(text + length + !!text[length]);
    struct gi_text glob = { 0 };
    gi_pattern_add_glob(&glob, pattern);
    struct gi_path_match match;
    bool matches = gi_pattern_fields(pattern).count <= GI_MAX_PATH_FIELDS &&
                   gi_pattern_match(pattern, path, &match);
    for (int i = 0; matches && i < match.fields.count; i++) {
        struct gi_text_part value = match.fields.all[i];
        if (value.length == 0 || value.chars < path || strcspn(value.chars, "/") < value.length)
            abort();
    }
    free(glob.chars);
    free(path);
    free(pattern);
    free(text);
    return 0;
}
