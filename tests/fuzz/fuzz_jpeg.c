/* Any bytes as a JPEG. Our part is the source of its bytes, and its Exif data. */
#include "tests/fuzz/image_file.h"

static void read_if_small(const struct gi_image_file *file, int fd)
{
    if (file->pages->shape.width < 1000 && file->pages->shape.height < 1000)
        read_last_row(file, fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    probe_bytes(gi_format_of_path("a.jpg"), data, size, read_if_small);
    return 0;
}
