#include "core/formats/tiff/description.h"

#include "core/base/memory.h"
#include "core/meta/imagej.h"
#include "core/meta/ome.h"

static void apply_imagej(struct gi_image_file *file, const char *text)
{
    struct gi_quantity size[2];
    struct gi_resolution resolution = gi_page_resolution(file->pages);
    gi_pixel_size(NULL, &resolution, size);
    struct gi_point pixel = size->value != 0 ? (struct gi_point){ size[0].value, size[1].value }
                                             : (struct gi_point){ 1, 1 };
    struct gi_hyperstack hyperstack;
    if (!gi_imagej_parse(text, file->page_count, pixel, &hyperstack))
        return;
    file->hyperstacks = GI_NEW(struct gi_hyperstack, 1);
    file->hyperstacks[file->hyperstack_count++] = hyperstack;
    for (int i = 0; i < file->page_count; i++) {
        file->pages[i].hyperstack = file->hyperstacks;
        file->pages[i].axes = gi_hyperstack_place(&hyperstack, i);
    }
}

/* Only the images that this file has a part of are kept. */
static void adopt_images(struct gi_image_file *file, const struct gi_ome *ome, const int *pages,
                         int directory_count)
{
    struct gi_hyperstack **adopted = GI_NEW(struct gi_hyperstack *, (size_t)ome->image_count);
    file->hyperstacks =
        GI_NEW(struct gi_hyperstack, (size_t)GI_MIN(ome->image_count, file->page_count));
    for (int i = 0; i < directory_count; i++) {
        struct gi_ome_plane plane = ome->planes[i];
        if (pages[i] < 0 || plane.image < 0)
            continue;
        const struct gi_ome_image *image = &ome->images[plane.image];
        struct gi_page *page = &file->pages[pages[i]];
        if (image->size.width != page->shape.width || image->size.height != page->shape.height) {
            file->description_unfit = true;
            continue;
        }
        if (!adopted[plane.image])
            *(adopted[plane.image] = &file->hyperstacks[file->hyperstack_count++]) =
                image->hyperstack;
        page->hyperstack = adopted[plane.image];
        page->axes = plane.place;
    }
    free(adopted);
}

void gi_apply_description(struct gi_image_file *file, const char *text, const int *pages,
                          int directory_count)
{
    if (!gi_is_ome(text)) {
        apply_imagej(file, text);
        return;
    }
    const char *slash = strrchr(file->path, '/');
    struct gi_ome ome;
    if (gi_ome_parse(text, slash ? slash + 1 : file->path, directory_count, &ome))
        adopt_images(file, &ome, pages, directory_count);
    file->description_unfit |= file->hyperstack_count == 0;
    gi_ome_free(&ome);
}
