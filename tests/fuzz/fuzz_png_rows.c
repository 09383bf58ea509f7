/* Any bytes as a PNG's chunks from the first IDAT on. The first three give the image's shape. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/formats/png/fast_rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    bool is_16_bit = data[2] & 4;
    struct gi_page page = { .shape = { 1 + data[0], 1 + data[1], 1 + data[2] % 4 },
                            .type = is_16_bit ? GI_UINT16 : GI_UINT8,
                            .bits = is_16_bit ? 16 : 8,
                            .address = 3 };
    int fd = memfd_create("png", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    struct gi_png_rows *decoder = gi_png_rows_new(fd, &page);
    uint8_t *row = malloc(gi_row_bytes(page.shape, page.type));
    for (int y = 0; y < page.shape.height; y++)
        if (!gi_png_rows_read(decoder, (struct gi_rows){ y, 1 }, row))
            break;
    free(row);
    free(decoder);
    close(fd);
    return 0;
}
