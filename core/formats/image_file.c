#include "core/formats/image_file.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/formats/png/read.h"
#include "core/formats/tiff/probe.h"
#include "core/fs/file_bytes.h"

static bool probe_content(int fd, struct gi_image_file *file, struct gi_error *err)
{
    static const char tiff_marks[][5] = { "II*\0", "MM\0*", "II+\0", "MM\0+" };
    char mark[4] = { 0 };
    if (file->identity.size == 0)
        return gi_fail(err, GI_BAD_FILE, "%s: the file is empty", file->path);
    if (gi_read_up_to(fd, mark, sizeof mark, 0) < 0)
        return gi_fail_errno(err, file->path, "read");
    if (memcmp(mark, "\x89PNG", sizeof mark) == 0) {
        file->format = GI_FORMAT_PNG;
        return gi_png_probe(fd, file, err);
    }
    file->format = GI_FORMAT_TIFF;
    for (size_t i = 0; i < GI_COUNT(tiff_marks); i++)
        if (memcmp(mark, tiff_marks[i], sizeof mark) == 0)
            return gi_tiff_probe(fd, file, err);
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
