/* Any bytes as ImageJ's description. What is written from it must read back the same. */
#include <stdlib.h>

#include "core/io/imagej.h"

enum { PAGES = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct gi_point pixel = { 0.5, 2 };
    char *text = gi_copy_part((const char *)data, size);
    struct gi_stack stack, again;
    if (gi_imagej_parse(text, PAGES, pixel, &stack)) {
        char *written = gi_imagej_describe(&stack, PAGES);
        if (!gi_imagej_parse(written, PAGES, pixel, &again) ||
            memcmp(&stack.lengths, &again.lengths, sizeof stack.lengths) != 0 ||
            !gi_quantities_agree(&stack.pixel_width, &again.pixel_width) ||
            !gi_quantities_agree(&stack.z_spacing, &again.z_spacing) ||
            !gi_quantities_agree(&stack.interval, &again.interval))
            abort();
        free(written);
    }
    free(text);
    return 0;
}
