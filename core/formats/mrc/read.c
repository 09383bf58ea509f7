#include "core/formats/mrc/read.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/codec/stored_samples.h"
#include "core/formats/raw_planes.h"

enum { IMOD_STAMP = 1146047817, IMOD_SIGNED_BYTES = 1, FIRST_VOLUME_STACK = 401 };

struct mrc_file {
    struct gi_raw_file raw;
    struct gi_mrc_header header;
};

static bool sniff(const uint8_t head[GI_SNIFF_BYTES])
{
    return memcmp(head + offsetof(struct gi_mrc_header, map), "MAP ", 4) == 0 &&
           (head[12] == 0 || head[15] == 0) && head[13] == 0 && head[14] == 0;
}

static bool is_plausible(const struct gi_mrc_header *header)
{
    return header->size[0] > 0 && header->size[0] <= GI_MAX_WIDTH && header->size[1] > 0 &&
           header->size[1] <= GI_MAX_HEIGHT && header->size[2] > 0 && header->mode >= 0 &&
           header->mode < 256 && header->axes[0] >= 0 && header->axes[0] <= 3;
}

/* Old files have no stamp, and some have a wrong one. So it decides only if both orders make sense.
 */
static bool settle_byte_order(struct gi_mrc_header *header)
{
    struct gi_mrc_header swapped = *header;
    gi_swap_samples(&swapped, offsetof(struct gi_mrc_header, map), 32);
    gi_swap_samples(&swapped.rms, 8, 32);
    bool stamp_says_swap = (header->machine_stamp[0] == 0x11) == GI_LITTLE_ENDIAN;
    bool swaps =
        is_plausible(header) == is_plausible(&swapped) ? stamp_says_swap : is_plausible(&swapped);
    if (swaps)
        *header = swapped;
    return swaps;
}

static bool find_type(const struct gi_image_file *file, const struct gi_mrc_header *header,
                      enum gi_sample_type *type, struct gi_error *err)
{
    if (header->mode == 0 && header->imod_stamp == IMOD_STAMP &&
        !(header->imod_flags & IMOD_SIGNED_BYTES)) {
        *type = GI_UINT8;
        return true;
    }
    for (*type = 0; *type < GI_SAMPLE_TYPES; ++*type)
        if (header->mode >= 0 && gi_mrc_mode(*type) == header->mode)
            return true;
    return gi_fail(err, GI_BAD_FILE, "%s: MRC mode %d is not supported: only 0, 1, 2, 6 and 12 are",
                   file->path, header->mode);
}

/* The cell is float32, so more digits than it has would be noise. */
static struct gi_quantity step_along(const struct gi_mrc_header *header, int along)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.7g", gi_mrc_step(header, along));
    return gi_quantity_of(strtod(digits, NULL), "\u00c5");
}

static void find_axes(struct gi_image_file *file, struct gi_mrc_header *header)
{
    unsigned seen = 0;
    for (int i = 0; i < 3; i++)
        seen |= header->axes[i] >= 1 && header->axes[i] <= 3 ? 1u << header->axes[i] : 0;
    for (int i = 0; i < 3 && seen != 14; i++)
        header->axes[i] = i + 1;
    int sections = header->size[2], depth = header->sampling[2];
    if (header->space_group < FIRST_VOLUME_STACK || depth < 1 || sections % depth != 0)
        depth = sections;
    struct gi_hyperstack hyperstack = { .lengths = { 1, depth, sections / depth },
                                        .order = "CZT",
                                        .pixel_width = step_along(header, 0),
                                        .pixel_height = step_along(header, 1) };
    if (depth > 1)
        hyperstack.z_spacing = step_along(header, 2);
    if (sections > 1 || hyperstack.pixel_width.value != 0)
        gi_raw_set_hyperstack(file, hyperstack);
}

static bool probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    if (!gi_raw_probe(fd, file, sizeof(struct mrc_file), err))
        return false;
    struct gi_mrc_header *header = &((struct mrc_file *)file->driver)->header;
    struct gi_raw_reader *reader = gi_raw_open(fd, file);
    bool ok = gi_raw_read_bytes(reader, header, sizeof *header, 0, err);
    gi_raw_close(reader);
    if (!ok)
        return false;
    file->byte_swapped = settle_byte_order(header);
    if (header->size[2] < 1 || header->extended_bytes < 0)
        return gi_fail(err, GI_BAD_FILE, "%s: not an MRC file, or its header is damaged",
                       file->path);
    struct gi_page page = { 0 };
    if (!find_type(file, header, &page.type, err) ||
        !gi_accept_shape(file->path, (uint32_t)header->size[0], (uint32_t)header->size[1], 1,
                         &page.shape, err) ||
        !gi_raw_add_pages(file, page, sizeof *header + (uint64_t)header->extended_bytes,
                          (uint64_t)header->size[2], err))
        return false;
    find_axes(file, header);
    return true;
}

const struct gi_decoder gi_mrc_decoder = { .sniff = sniff,
                                           .probe = probe,
                                           .open = gi_raw_open,
                                           .read = gi_raw_read,
                                           .close = gi_raw_close,
                                           .release = gi_raw_release };

const struct gi_mrc_header *gi_mrc_header_of(const struct gi_image_file *file)
{
    return file->format->decoder == &gi_mrc_decoder
               ? &((const struct mrc_file *)file->driver)->header
               : NULL;
}
