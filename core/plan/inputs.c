#include "core/plan/inputs.h"

#include <inttypes.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/base/threads.h"
#include "core/io/file_list.h"
#include "core/io/reader.h"

static bool list_files(const struct gi_load_args *args, const char *path, struct gi_file_list *list,
                       struct gi_error *err)
{
    return args->list ? gi_file_list_read(path, list, err) : gi_file_list_find(path, list, err);
}

/* Relative paths start at the working directory, which surprises those who run from elsewhere. */
static void hint_at_pipeline_folder(const struct gi_pipeline *pipeline,
                                    const struct gi_load_args *args, struct gi_error *err)
{
    const char *typed = args->list ? args->list : args->path;
    if (typed[0] == '/')
        return;
    char *beside = gi_format("%s/%s", pipeline->folder, typed);
    struct gi_file_list list = { 0 };
    struct gi_error unused, cause = *err;
    if (list_files(args, beside, &list, &unused))
        gi_error_set(err, cause.status, "%s; it exists beside the pipeline: write ${here}/%s",
                     cause.text, typed);
    gi_file_list_free(&list);
    free(beside);
}

struct probing {
    const struct gi_file_list *list;
    struct gi_input *files;
    struct gi_error **faults;
};

static void probe_one(void *context, size_t item)
{
    struct probing *probing = context;
    struct gi_error err;
    probing->files[item].below = probing->list->files[item].below;
    if (!gi_image_file_probe(probing->list->files[item].path, &probing->files[item].image, &err))
        *(probing->faults[item] = GI_NEW(struct gi_error, 1)) = err;
}

static bool probe_all(const struct gi_file_list *list, int threads, struct gi_inputs *inputs,
                      struct gi_error *err)
{
    size_t before = (size_t)inputs->file_count;
    inputs->files = gi_resize(inputs->files, before + list->count, sizeof *inputs->files);
    memset(inputs->files + before, 0, list->count * sizeof *inputs->files);
    inputs->file_count += (int)list->count;

    struct probing probing = { list, inputs->files + before,
                               GI_NEW(struct gi_error *, list->count) };
    gi_parallel_for(threads, list->count, probe_one, &probing);
    bool ok = true;
    for (size_t i = 0; i < list->count; i++) {
        if (probing.faults[i] && ok)
            *err = *probing.faults[i];
        ok = ok && !probing.faults[i];
        free(probing.faults[i]);
    }
    free(probing.faults);
    return ok;
}

static bool gather_frames(const struct gi_inputs *inputs, int first_file, struct gi_source *source,
                          struct gi_error *err)
{
    const struct gi_load_args *args = source->args;
    for (int file = first_file; file < inputs->file_count; file++) {
        const struct gi_image_file *image = &inputs->files[file].image;
        for (int page = 0; page < image->page_count; page++) {
            struct gi_shape shape = image->pages[page].shape;
            if (args->has_channel && args->channel >= shape.channels)
                return gi_fail(err, GI_BAD_FILE, "%s has %d channel%s, so no channel %d",
                               image->path, shape.channels, gi_plural((uint64_t)shape.channels),
                               args->channel);
            if (args->has_channel)
                shape.channels = 1;
            *GI_APPEND(source->frames, source->frame_count) =
                (struct gi_frame){ shape, file, page };
        }
    }
    return true;
}

static int64_t slice_bound(int64_t bound, int64_t count, int64_t step)
{
    if (bound < 0)
        bound += count;
    return step > 0 ? GI_MIN(GI_MAX(bound, 0), count) : GI_MIN(GI_MAX(bound, -1), count - 1);
}

static bool slice_frames(struct gi_source *source, struct gi_error *err)
{
    const struct gi_slice *slice = &source->args->frames;
    int64_t count = source->frame_count;
    if (slice->kind == GI_SLICE_ALL)
        return true;
    if (slice->kind == GI_SLICE_ONE) {
        if (slice->start >= count || slice->start < -count)
            return gi_fail(err, GI_BAD_FILE,
                           "there is no frame %" PRId64 ": the last is frame %" PRId64,
                           slice->start, count - 1);
        source->frames[0] = source->frames[slice->start + (slice->start < 0 ? count : 0)];
        source->frame_count = 1;
        source->is_series = false;
        return true;
    }
    int64_t step = GI_MIN(GI_MAX(slice->step, -count), count);
    int64_t start = slice->has_start ? slice_bound(slice->start, count, step)
                    : step > 0       ? 0
                                     : count - 1;
    int64_t stop = slice->has_stop ? slice_bound(slice->stop, count, step) : step > 0 ? count : -1;
    struct gi_frame *all = source->frames;
    source->frames = NULL;
    source->frame_count = 0;
    for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step)
        *GI_APPEND(source->frames, source->frame_count) = all[i];
    free(all);
    return source->frame_count > 0 ||
           gi_fail(err, GI_BAD_FILE, "frames picks none of the %" PRId64 " found", count);
}

static void note_costs(const struct gi_inputs *inputs, struct gi_source *source)
{
    for (int i = 0; i < source->frame_count; i++) {
        const struct gi_page *page = gi_frame_page(inputs, &source->frames[i]);
        size_t row_bytes = gi_row_bytes(page->shape, page->type);
        size_t block_bytes = row_bytes * (size_t)GI_MIN(page->block_rows, page->shape.height);
        size_t reader_bytes = gi_reader_memory(page);
        source->in_blocks |= page->compressed || page->block_rows > 1;
        source->row_bytes = GI_MAX(source->row_bytes, row_bytes);
        source->block_bytes = GI_MAX(source->block_bytes, block_bytes);
        source->reader_bytes = GI_MAX(source->reader_bytes, reader_bytes);
    }
}

static bool find_source(const struct gi_pipeline *pipeline, int number, int threads,
                        struct gi_inputs *inputs, struct gi_error *err)
{
    const struct gi_step *step = &pipeline->steps[number];
    const struct gi_load_args *args = step->args;
    const char *key = args->list ? "list" : "path";
    struct gi_file_list list = { 0 };
    if (!list_files(args, args->list ? args->list : args->path, &list, err)) {
        gi_file_list_free(&list);
        hint_at_pipeline_folder(pipeline, args, err);
        return gi_step_blame(pipeline, step, key, err);
    }
    int first_file = inputs->file_count;
    bool probed = probe_all(&list, threads, inputs, err), outright = list.named_outright;
    gi_file_list_free(&list);
    if (!probed)
        return gi_step_blame(pipeline, step, key, err);

    struct gi_source *source = &inputs->sources[number];
    source->args = args;
    for (int file = first_file; file < inputs->file_count; file++)
        inputs->files[file].args = args;
    source->is_series = !outright || inputs->files[first_file].image.page_count > 1;
    if (!gather_frames(inputs, first_file, source, err))
        return gi_step_blame(pipeline, step, "channel", err);
    if (!slice_frames(source, err))
        return gi_step_blame(pipeline, step, "frames", err);
    note_costs(inputs, source);
    return true;
}

bool gi_inputs_find(const struct gi_pipeline *pipeline, int threads, struct gi_inputs *inputs,
                    struct gi_error *err)
{
    *inputs = (struct gi_inputs){ .sources = GI_NEW(struct gi_source, (size_t)pipeline->step_count),
                                  .source_count = pipeline->step_count };
    for (int i = 0; i < pipeline->step_count; i++)
        if (pipeline->steps[i].op->role == GI_ROLE_LOAD &&
            !find_source(pipeline, i, threads, inputs, err))
            return false;
    return true;
}

void gi_inputs_free(struct gi_inputs *inputs)
{
    for (int i = 0; i < inputs->file_count; i++)
        gi_image_file_free(&inputs->files[i].image);
    for (int i = 0; i < inputs->source_count; i++)
        free(inputs->sources[i].frames);
    free(inputs->files);
    free(inputs->sources);
    *inputs = (struct gi_inputs){ 0 };
}

char *gi_frame_label(const struct gi_inputs *inputs, const struct gi_frame *frame)
{
    const struct gi_image_file *image = &inputs->files[frame->file].image;
    return image->page_count > 1 ? gi_format("%s page %d", image->path, frame->page)
                                 : gi_copy(image->path);
}

bool gi_frame_nodata(const struct gi_inputs *inputs, const struct gi_frame *frame, double *nodata)
{
    const struct gi_optional *given = &inputs->files[frame->file].args->nodata;
    const struct gi_page *page = gi_frame_page(inputs, frame);
    *nodata = given->kind == GI_OPTIONAL_NUMBER ? given->number : page->nodata;
    return given->kind == GI_OPTIONAL_ABSENT ? page->has_nodata : given->kind == GI_OPTIONAL_NUMBER;
}
