#include "core/meta/json_scan.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

static const char *skip_value(const char *at)
{
    if (*at != '"' && *at != '{' && *at != '[')
        return at + strcspn(at, ",:]}" BLANKS);
    size_t depth = 0;
    do {
        depth += *at == '{' || *at == '[';
        depth -= *at == '}' || *at == ']';
        at = *at == '"' ? skip_string(at) : at + 1;
    } while (*at && depth > 0);
    return at;
}

struct gi_json_span gi_json_next(const char **at)
{
    const char *start = *at + strspn(*at, BLANKS);
    if (!*start || !strchr("{[,:", *start))
        return (struct gi_json_span){ 0 };
    start += 1 + strspn(start + 1, BLANKS);
    *at = skip_value(start);
    return (struct gi_json_span){ *at > start ? start : NULL, (size_t)(*at - start) };
}

struct gi_json_span gi_json_member(const char *object, const char *key)
{
    while (object) {
        struct gi_json_span name = gi_json_next(&object), value = gi_json_next(&object);
        if (!value.chars || gi_json_is_string(name, key))
            return value;
    }
    return (struct gi_json_span){ 0 };
}

bool gi_json_is_string(struct gi_json_span value, const char *string)
{
    return value.chars && value.length == strlen(string) + 2 && *value.chars == '"' &&
           strncmp(value.chars + 1, string, value.length - 2) == 0;
}

bool gi_json_to_int(struct gi_json_span value, int *number)
{
    enum { LARGEST = 1000000000 };
    char *end = NULL;
    long long read = value.chars ? strtoll(value.chars, &end, 10) : 0;
    if (!end || end != value.chars + value.length || read < -LARGEST || read > LARGEST)
        return false;
    *number = (int)read;
    return true;
}
