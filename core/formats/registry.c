#include <strings.h>

#include "core/pipeline/file_ops.h"

bool gi_any_format_from_path(const char *path, enum gi_format *format)
{
    static const struct {
        const char *ending;
        enum gi_format format;
    } endings[] = { { ".tif", GI_FORMAT_TIFF },  { ".tiff", GI_FORMAT_TIFF },
                    { ".png", GI_FORMAT_PNG },   { ".csv", GI_FORMAT_CSV },
                    { ".json", GI_FORMAT_JSON }, { ".svg", GI_FORMAT_SVG } };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < GI_COUNT(endings); i++) {
        *format = endings[i].format;
        if (strcasecmp(ending, endings[i].ending) == 0)
            return true;
    }
    return false;
}

bool gi_format_from_path(const char *path, enum gi_format *format)
{
    return gi_any_format_from_path(path, format) && !gi_format_is_text(*format);
}
