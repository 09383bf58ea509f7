#include "core/formats/registry.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/text.h"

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

static bool probe_content(int fd, struct gi_image_file *file, struct gi_error *err)
{
    uint8_t head[GI_SNIFF_BYTES] = { 0 };
    if (file->identity.size == 0)
        return gi_fail(err, GI_BAD_FILE, "%s: the file is empty", file->path);
    if (gi_read_up_to(fd, head, sizeof head, 0) < 0)
        return gi_fail_errno(err, file->path, "read");
    for (int i = 0; (file->format = gi_formats[i]); i++)
        if (file->format->decoder && file->format->decoder->sniff(head))
            return file->format->decoder->probe(fd, file, err);
    return gi_fail(err, GI_BAD_FILE, "%s: not a TIFF or PNG file", file->path);
}

bool gi_image_file_probe(const char *path, struct gi_image_file *file, struct gi_error *err)
{
    *file = (struct gi_image_file){ .path = gi_copy(path) };
    int fd = gi_open_input(path, &file->identity, err);
    if (fd < 0)
        return false;
    bool ok = probe_content(fd, file, err);
    close(fd);
    return ok;
}

void gi_image_file_free(struct gi_image_file *file)
{
    free(file->path);
    free(file->pages);
    free(file->hyperstacks);
    gi_tag_pool_free(&file->tag_pool);
    *file = (struct gi_image_file){ 0 };
}
