/* Builds one JSON value as text. Start it zeroed. `key` is NULL in an array and at the top. */
#ifndef GI_CORE_BASE_JSON_H
#define GI_CORE_BASE_JSON_H

#include "core/base/text.h"

struct gi_json {
    struct gi_text text; /* the caller frees it; it ends with a newline once the top is closed */
    char closers[16];
    int depth;
    bool has_items;
};

void gi_json_object(struct gi_json *json, const char *key);
void gi_json_array(struct gi_json *json, const char *key);
void gi_json_close(struct gi_json *json);

/* NULL gives null. An invalid UTF-8 byte becomes \udcXX, as in Python's surrogateescape. */
void gi_json_string(struct gi_json *json, const char *key, const char *value);
void gi_json_int(struct gi_json *json, const char *key, int64_t value);
/* Writes the shortest digits that round-trip, or null for NaN and Inf. */
void gi_json_number(struct gi_json *json, const char *key, double value);
/* The same, but writes NaN and Inf as the strings "nan", "inf" and "-inf". */
void gi_json_any_number(struct gi_json *json, const char *key, double value);
void gi_json_bool(struct gi_json *json, const char *key, bool value);

#endif
