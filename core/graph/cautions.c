#include "core/graph/cautions.h"

#include <unistd.h>

#include "core/base/memory.h"
#include "core/fs/sidecars.h"
#include "core/meta/georeference.h"

enum { AUX_BYTES = 1 << 20 };

/* The files that one text applies to. */
struct caution {
    const char *text;
    struct gi_file_tally files;
    char *first_path;
};

struct cautions {
    struct caution *all;
    int count;
    struct gi_sidecar_finder finder;
};

static void add(struct cautions *cautions, const char *text, const char *path)
{
    int i = 0;
    while (i < cautions->count && strcmp(cautions->all[i].text, text) != 0)
        i++;
    if (i == cautions->count)
        *GI_APPEND(cautions->all, cautions->count) =
            (struct caution){ .text = text, .first_path = gi_copy(path) };
    gi_file_tally_add(&cautions->all[i].files, cautions->all[i].first_path);
}

/* Most of these files hold only statistics, which a viewer has left there. */
static const char *aux_caution(const char *path, const struct gi_load_args *args)
{
    struct gi_file_identity identity;
    struct gi_error unused;
    int fd = gi_open_input(path, &identity, &unused);
    if (fd < 0)
        return NULL;
    char *text = gi_alloc(1, GI_MIN(identity.size, AUX_BYTES) + 1);
    gi_read_up_to(fd, text, GI_MIN(identity.size, AUX_BYTES), 0);
    close(fd);
    bool has_nodata = (strstr(text, "<NoDataValue") || strstr(text, "NODATA_VALUES")) &&
                      args->nodata.kind == GI_OPTIONAL_ABSENT;
    bool has_place =
        strstr(text, "<GeoTransform") || strstr(text, "<SRS") || strstr(text, "<GCPList");
    bool has_scale = (strstr(text, "<Scale>") || strstr(text, "<Offset>")) &&
                     (args->scaled || !args->has_scaled);
    free(text);
    if (has_place || has_scale)
        return "georeferencing, nodata and scales beside an image are not read; gdal_translate "
               "moves them into it";
    return has_nodata ? "a nodata value beside an image is not read; give it as nodata = VALUE"
                      : NULL;
}

static void check_sidecars(struct cautions *cautions, const struct gi_input *input)
{
    const char *image = input->image.path;
    char *aux = gi_find_sidecar(&cautions->finder, image, GI_SIDECAR_AUX);
    const char *text = aux ? aux_caution(aux, input->args) : NULL;
    if (text)
        add(cautions, text, aux);
    free(aux);
    char *mask = gi_find_sidecar(&cautions->finder, image, GI_SIDECAR_MASK);
    if (mask && !(input->args->has_mask && input->args->mask == GI_MASK_IGNORE))
        add(cautions,
            "a mask beside an image is not read; gdal_translate --config GDAL_TIFF_INTERNAL_MASK "
            "YES moves it into a TIFF",
            mask);
    free(mask);
    struct gi_affine transform;
    if (gi_geo_transform(input->image.pages->tags, &transform))
        return;
    char *world = gi_find_sidecar(&cautions->finder, image, GI_SIDECAR_WORLD);
    if (world)
        add(cautions,
            "a world file is not read, so its georeferencing is lost; gdal_translate moves it into "
            "a TIFF",
            world);
    free(world);
}

/* Given one file of an OME or Micro-Manager set, tifffile and Bio-Formats read the others too. */
static bool takes_part_of_a_set(const struct gi_inputs *inputs, const struct gi_source *source)
{
    if (source->frame_count == 0 || source->args->frames.kind != GI_SLICE_ALL ||
        source->frames->file != source->frames[source->frame_count - 1].file ||
        inputs->files[source->frames->file].was_found)
        return false;
    const struct gi_hyperstack *image = gi_frame_page(inputs, source->frames)->hyperstack;
    if (!image || !image->set || image->dialect == GI_SCANIMAGE)
        return false;
    int channels_for_each_frame = source->args->has_channel ? image->lengths.channel : 1;
    return source->frame_count < gi_hyperstack_plane_count(image) / channels_for_each_frame;
}

void gi_warn_of_unread(const struct gi_inputs *inputs, int step, const char *step_name,
                       struct gi_messages *warnings)
{
    const struct gi_source *source = &inputs->sources[step];
    struct cautions cautions = { 0 };
    int last_file = -1, last_masked = -1;
    for (const struct gi_frame *frame = source->frames;
         frame < source->frames + source->frame_count; frame++) {
        const struct gi_input *input = &inputs->files[frame->file];
        const struct gi_page *page = gi_frame_page(inputs, frame);
        if ((page->mask || page->colour_is_mask) && !source->args->has_mask &&
            frame->file != last_masked) {
            add(&cautions,
                "masked or transparent pixels are read as values; mask = apply makes them NaN, and "
                "mask = ignore keeps them",
                input->image.path);
            last_masked = frame->file;
        }
        if (frame->file == last_file || input->unreadable)
            continue;
        last_file = frame->file;
        if (input->image.caution)
            add(&cautions, input->image.caution, input->image.path);
        check_sidecars(&cautions, input);
    }
    if (takes_part_of_a_set(inputs, source))
        add(&cautions,
            "it holds only some planes of its image; load all the set's files with a pattern, or "
            "just this one with frames = :",
            inputs->files[source->frames->file].image.path);
    for (int i = 0; i < cautions.count; i++) {
        gi_messages_add_tally(warnings, step_name, &cautions.all[i].files, cautions.all[i].text);
        free(cautions.all[i].first_path);
    }
    free(cautions.all);
    gi_recent_folders_free(&cautions.finder.folders);
}
