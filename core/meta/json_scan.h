/* Picks a few values out of the JSON that TIFF tags hold. Builds without Zarr have no JSON library,
 * and these texts come with every page. Any text is safe to scan. */
#ifndef GI_CORE_META_JSON_SCAN_H
#define GI_CORE_META_JSON_SCAN_H

#include "kernels/common.h"

/* A value as it is written. A string keeps its quotes and escapes. */
struct gi_json_span {
    const char *chars; /* NULL if there is none */
    size_t length;
};

/* Takes the next value of an array, or the next key or value of an object. `at` starts at the
 * opening bracket. */
struct gi_json_span gi_json_next(const char **at);

/* The value of a key of the object itself. `object` may be NULL. */
struct gi_json_span gi_json_member(const char *object, const char *key);

bool gi_json_is_string(struct gi_json_span value, const char *string);
/* False, leaving `number` alone, unless it is a whole number within a billion of 0. */
bool gi_json_to_int(struct gi_json_span value, int *number);

#endif
