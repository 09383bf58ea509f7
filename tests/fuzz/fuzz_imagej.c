/* Any bytes as ImageJ's description. What is written from it must read back the same. */
#include <stdlib.h>

#include "core/meta/imagej.h"

enum { PAGES = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct gi_point pixel = { 0.5, 2 };
    char *text = gi_copy_part((const char *)data, size);
    struct gi_hyperstack hyperstack, again;
    if (gi_imagej_parse(text, PAGES, pixel, &hyperstack)) {
        char *written = gi_imagej_describe(&hyperstack, PAGES);
        if (!gi_imagej_parse(written, PAGES, pixel, &again) ||
            memcmp(&hyperstack.lengths, &again.lengths, sizeof hyperstack.lengths) != 0 ||
            !gi_quantities_agree(&hyperstack.pixel_width, &again.pixel_width) ||
            !gi_quantities_agree(&hyperstack.z_spacing, &again.z_spacing) ||
            !gi_quantities_agree(&hyperstack.interval, &again.interval))
            abort();
        free(written);
    }
    free(text);
    return 0;
}
