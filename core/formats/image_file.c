#include "core/formats/image_file.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/text.h"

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
