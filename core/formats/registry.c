#include "core/formats/registry.h"

#include <strings.h>

#define FORMATS(X) \
    X(tiff)        \
    X(png)         \
    X(csv)         \
    X(json)        \
    X(svg)

#define DECLARE(name) extern const struct gi_format gi_format_##name;
#define ADDRESS(name) &gi_format_##name,
FORMATS(DECLARE)
const struct gi_format *const gi_formats[] = { FORMATS(ADDRESS) NULL };

const struct gi_format *gi_format_of_path(const char *path)
{
    const char *end = path + strlen(path);
    for (const struct gi_format *const *format = gi_formats; *format; format++)
        for (const char *const *ending = (*format)->endings; *ending; ending++)
            if (strlen(path) >= strlen(*ending) && strcasecmp(end - strlen(*ending), *ending) == 0)
                return *format;
    return NULL;
}

bool gi_is_image_name(const char *path)
{
    const struct gi_format *format = gi_format_of_path(path);
    return format && !format->table;
}
