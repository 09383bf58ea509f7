#include "core/formats/kept.h"

#include "core/base/memory.h"

struct gi_kept {
    struct gi_kept *earlier;
    size_t bytes;
    max_align_t data[];
};

const void *gi_image_file_keep(struct gi_image_file *file, const void *data, size_t bytes)
{
    struct gi_kept *last = file->kept;
    if (last && last->bytes == bytes && memcmp(last->data, data, bytes) == 0)
        return last->data;
    file->kept = gi_alloc(1, sizeof *last + bytes);
    file->kept->earlier = last;
    file->kept->bytes = bytes;
    return memcpy(file->kept->data, data, bytes);
}

void gi_kept_free(struct gi_kept *kept)
{
    while (kept) {
        struct gi_kept *earlier = kept->earlier;
        free(kept);
        kept = earlier;
    }
}

void gi_page_set_scale(struct gi_image_file *file, struct gi_page *page, struct gi_scale scale,
                       enum gi_scaling scaling)
{
    if (gi_scales_equal(scale, gi_scale_of(1, 0)))
        return;
    size_t count = (size_t)page->shape.channels;
    struct gi_scale *scales = GI_NEW(struct gi_scale, count);
    for (size_t i = 0; i < count; i++)
        scales[i] = scale;
    page->scales = gi_image_file_keep(file, scales, count * sizeof *scales);
    page->scaling = scaling;
    free(scales);
}
