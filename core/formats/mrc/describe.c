#include "core/formats/mrc/describe.h"

#include <ctype.h>
#include <math.h>

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"
#include "core/formats/mrc/read.h"
#include "core/meta/georeference.h"

enum { IMAGE_STACK = 0, VOLUME = 1, VOLUME_STACK = 401, VERSION = 20141 };

static void set_cell(struct gi_mrc_header *header, int axis, int sampling,
                     const struct gi_quantity *step)
{
    header->sampling[axis] = sampling;
    header->cell[axis] = (float)(fabs(gi_quantity_metres(step)) * 1e10 * sampling);
    header->angles[axis] = 90;
    header->axes[axis] = axis + 1;
}

static void set_grid(struct gi_mrc_header *header, const struct gi_layout *layout,
                     struct gi_inheritance *inheritance)
{
    const struct gi_mrc_header *source = gi_mrc_header_of(inheritance->sources->file);
    int *pages;
    struct gi_hyperstack hyperstack =
        gi_inherit_hyperstack(inheritance, inheritance->sources, layout->page_count, "ZCT", &pages);
    bool has_volumes = pages && hyperstack.lengths.z > 1;
    for (int i = 0; i < layout->page_count && has_volumes; i++)
        has_volumes = pages[i] == i;
    free(pages);
    gi_drop(inheritance, GI_MRC_DROPPED_AXES,
            hyperstack.lengths.channel > 1 || (hyperstack.lengths.z > 1 && !has_volumes));
    struct gi_quantity size[2],
        spacing = has_volumes ? hyperstack.z_spacing : (struct gi_quantity){ 0 };
    gi_inherit_pixel_size(inheritance->sources, size);
    has_volumes &= !source || source->space_group != IMAGE_STACK;
    header->space_group = !has_volumes                                 ? IMAGE_STACK
                          : hyperstack.lengths.z == layout->page_count ? VOLUME
                                                                       : VOLUME_STACK;
    set_cell(header, 0, header->size[0], &size[0]);
    set_cell(header, 1, header->size[1], &size[1]);
    /* Programs expect a single image's voxel to be a cube. */
    set_cell(header, 2, has_volumes ? hyperstack.lengths.z : 1,
             spacing.value != 0 || has_volumes ? &spacing : &size[0]);
}

/* Whether the output is a box cut from its source. If so, gives the box's first column, row and
 * section. */
static bool find_box(const struct gi_layout *layout, const struct gi_page_source *sources,
                     int corner[3])
{
    struct gi_affine map = sources->map;
    for (int i = 0; i < layout->page_count; i++)
        if (sources[i].file != sources->file || sources[i].page != sources->page + i ||
            sources[i].axes.z != sources[i].page->axes.z ||
            sources[i].place.file != sources->file ||
            !gi_affine_equal(sources[i].place.grid_map, map))
            return false;
    if (!(fabs(map.x0) + fabs(map.y0) < 0x1p30))
        return false;
    corner[0] = (int)map.x0;
    corner[1] = (int)map.y0;
    corner[2] = (int)(sources->page - sources->file->pages);
    return gi_affine_equal(map, gi_affine_shift(corner[0], corner[1]));
}

/* A map's place is given by its origin or, if that is zero, by its start. */
static void keep_place(struct gi_mrc_header *header, const struct gi_mrc_header *source,
                       const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    bool has_origin = false, has_place = false;
    for (int i = 0; i < 3; i++) {
        has_origin |= source->origin[i] != 0;
        has_place |= source->start[i] != 0 || source->axes[i] != i + 1 ||
                     (source->angles[i] != 90 && source->angles[i] != 0);
    }
    int corner[3];
    bool is_map = has_place || has_origin || header->space_group == VOLUME;
    if (!is_map || source->space_group >= VOLUME_STACK ||
        !find_box(layout, inheritance->sources, corner)) {
        gi_drop(inheritance, GI_MRC_DROPPED_PLACE, has_place || has_origin);
        return;
    }
    header->space_group = source->space_group;
    for (int i = 0; i < 3; i++) {
        int axis = source->axes[i] - 1;
        header->sampling[i] = source->sampling[i];
        header->cell[i] = source->cell[i];
        header->angles[i] = source->angles[i];
        header->axes[i] = source->axes[i];
        header->start[i] = (int32_t)((int64_t)source->start[i] + (has_origin ? 0 : corner[i]));
        header->origin[axis] =
            has_origin ? (float)(source->origin[axis] + corner[i] * gi_mrc_step(source, i)) : 0;
    }
}

static void keep_labels(struct gi_mrc_header *header, const struct gi_mrc_header *source)
{
    for (int i = 0; i < GI_MIN(source->label_count, (int)GI_COUNT(source->labels)); i++) {
        char *label = header->labels[header->label_count];
        bool has_text = false;
        for (size_t at = 0; at < sizeof *header->labels; at++) {
            label[at] = isprint((unsigned char)source->labels[i][at]) ? source->labels[i][at] : ' ';
            has_text |= label[at] != ' ';
        }
        header->label_count += has_text;
    }
}

char *gi_mrc_describe(const struct gi_layout *layout, struct gi_inheritance *inheritance)
{
    const struct gi_mrc_header *source = gi_mrc_header_of(inheritance->sources->file);
    const uint8_t stamp = GI_LITTLE_ENDIAN ? 0x44 : 0x11;
    struct gi_mrc_header header = { .size = { layout->shapes->width, layout->shapes->height,
                                              layout->page_count },
                                    .mode = gi_mrc_mode(layout->type),
                                    .version = VERSION,
                                    .map = { 'M', 'A', 'P', ' ' },
                                    .machine_stamp = { stamp, stamp } };
    set_grid(&header, layout, inheritance);
    if (source) {
        keep_place(&header, source, layout, inheritance);
        keep_labels(&header, source);
        gi_drop(inheritance, GI_MRC_DROPPED_EXTENDED_HEADER, source->extended_bytes > 0);
    }
    gi_drop(inheritance, GI_MRC_DROPPED_GEOREFERENCE,
            gi_is_georeferenced(inheritance->sources->place.page->tags));
    gi_drop_calibration(inheritance, inheritance->sources);
    inheritance->details = memcpy(GI_NEW(struct gi_mrc_header, 1), &header, sizeof header);
    return NULL;
}
