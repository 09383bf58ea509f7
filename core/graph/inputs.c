#include "core/graph/inputs.h"

#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/base/threads.h"
#include "core/fs/file_list.h"
#include "core/fs/paths.h"

static bool list_files(const struct gi_load_args *args, const char *path, struct gi_file_list *list,
                       struct gi_error *err)
{
    if (args->also)
        return gi_file_list_join(path, args->also, gi_rank_image, list, err);
    return args->list ? gi_file_list_read(path, list, err)
                      : gi_file_list_find(path, gi_rank_image, list, err);
}

/* Relative paths start at the working directory, which surprises those who run from elsewhere. */
static void hint_at_pipeline_folder(const struct gi_pipeline *pipeline,
                                    const struct gi_load_args *args, struct gi_error *err)
{
    const char *typed = args->list ? args->list : args->path;
    if (typed[0] == '/' || args->also)
        return;
    char *beside = gi_sprintf("%s/%s", pipeline->folder, typed);
    struct gi_file_list list = { 0 };
    struct gi_error unused, cause = *err;
    if (list_files(args, beside, &list, &unused))
        gi_error_set(err, cause.status, "%s; it exists beside the pipeline: write ${here}/%s",
                     cause.text, typed);
    gi_file_list_free(&list);
    free(beside);
}

bool gi_inputs_skip(const struct gi_inputs *inputs, const struct gi_pipeline *pipeline, int step,
                    const char *key, const char *file, struct gi_error *err)
{
    struct gi_error blamed = *err;
    gi_step_blame(pipeline, &pipeline->steps[step], key, &blamed);
    gi_failures_add(inputs->failures, file, &blamed);
    return inputs->keep_going && err->status == GI_BAD_FILE;
}

/* The work on one `load` step. */
struct loading {
    const struct gi_pipeline *pipeline;
    int step;
    const struct gi_load_args *args;
    const char *key; /* to blame */
    struct gi_inputs *inputs;
    struct gi_file_list list;
    int first_file;
    struct gi_error **faults; /* by listed file */
    struct gi_error *err;
};

static bool skip(const struct loading *loading, const char *file)
{
    struct gi_error cause = *loading->err;
    if (strchr(file, '\\') && access(file, F_OK) != 0)
        gi_error_set(loading->err, cause.status, "%s; folders are parted by /, not by a backslash",
                     cause.text);
    return gi_inputs_skip(loading->inputs, loading->pipeline, loading->step, loading->key, file,
                          loading->err);
}

static void probe_one(void *context, size_t item)
{
    struct loading *loading = context;
    struct gi_input *input = &loading->inputs->files[(size_t)loading->first_file + item];
    struct gi_error err;
    *input = (struct gi_input){ .below = loading->list.files[item].below,
                                .step = loading->step,
                                .args = loading->args,
                                .was_found = loading->args->path && !loading->list.named_outright };
    const char *path = loading->list.files[item].path;
    gi_file_fields_from_path(loading->list.pattern, path + input->below, &input->fields);
    if (gi_image_file_probe_dataset(path, loading->args->dataset, &input->image, &err) &&
        gi_file_fields_from_header(loading->args, &loading->inputs->sources[loading->step].fields,
                                   &input->image, &input->fields, &err))
        return;
    *(loading->faults[item] = GI_NEW(struct gi_error, 1)) = err;
    input->unreadable = true;
    input->image.page_count = 0;
    *GI_APPEND(input->image.pages, input->image.page_count) =
        (struct gi_page){ .shape = { 1, 1, 1 }, .type = GI_UINT8, .bits = 8, .block_rows = 1 };
}

/* `has_failed` means that the list holds one placeholder, whose error was already reported. */
static bool probe_all(struct loading *loading, int threads, bool has_failed)
{
    struct gi_inputs *inputs = loading->inputs;
    size_t count = loading->list.count;
    if (!gi_fields_declare(loading->args, loading->list.pattern,
                           &inputs->sources[loading->step].fields, loading->err))
        return false;
    loading->first_file = inputs->file_count;
    inputs->file_count += (int)count;
    inputs->files = gi_resize(inputs->files, (size_t)inputs->file_count, sizeof *inputs->files);
    loading->faults = GI_NEW(struct gi_error *, count);
    gi_parallel_for(threads, count, probe_one, loading);

    struct gi_path_resolver resolver = { 0 };
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        struct gi_input *input = &inputs->files[(size_t)loading->first_file + i];
        input->resolved = gi_path_resolve(&resolver, input->image.path);
        if (loading->faults[i] && ok && !has_failed) {
            *loading->err = *loading->faults[i];
            ok = skip(loading, input->image.path);
        }
        free(loading->faults[i]);
    }
    gi_path_resolver_free(&resolver);
    free(loading->faults);
    return ok;
}

/* An unreadable file counts as one frame only if it lies among files of one page. */
static void gather_frames(const struct loading *loading, struct gi_source *source)
{
    const struct gi_inputs *inputs = loading->inputs;
    bool among_multi_page = false, any_readable = false, index_unknown = false;
    for (int file = loading->first_file; file < inputs->file_count; file++) {
        among_multi_page |= inputs->files[file].image.page_count > 1;
        any_readable |= !inputs->files[file].unreadable;
    }
    source->is_series = !loading->list.named_outright || among_multi_page;
    for (int file = loading->first_file; file < inputs->file_count; file++) {
        const struct gi_input *input = &inputs->files[file];
        index_unknown |= input->unreadable && (among_multi_page || !any_readable);
        for (int page = 0; page < input->image.page_count; page++) {
            *GI_APPEND(source->frames, source->frame_count) =
                (struct gi_frame){ .shape = input->image.pages[page].shape,
                                   .file = file,
                                   .page = page,
                                   .failed = input->unreadable,
                                   .index_unknown = index_unknown };
        }
    }
}

static void set_axes(const struct gi_inputs *inputs, struct gi_source *source)
{
    struct gi_field_value *values = GI_NEW(struct gi_field_value, (size_t)source->frame_count);
    for (int field = GI_FIELD_CHANNEL; field <= GI_FIELD_T; field++) {
        for (int i = 0; i < source->frame_count; i++)
            values[i] = gi_frame_field(inputs, &source->frames[i], field);
        gi_number_axis(source, field, values);
    }
    free(values);
}

/* INT32_MAX if other files may have more. */
static int count_channels(const struct gi_input *input, const struct gi_field *channel,
                          const struct gi_frame *frame)
{
    if (frame->axes.channel < 0)
        return frame->shape.channels;
    if (channel->origin == GI_FIELD_OWN)
        return input->image.pages[frame->page].hyperstack->lengths.channel;
    return channel->origin == GI_FIELD_IN_AXES ? input->fields.axis_lengths[channel->slot]
                                               : INT32_MAX;
}

/* Keeps the pages of that channel where the pages are channels, and else that channel of each. */
static bool pick_channel(const struct loading *loading, struct gi_source *source)
{
    int channel = loading->args->channel, count = 0;
    for (int i = 0; i < source->frame_count; i++) {
        struct gi_frame frame = source->frames[i];
        const struct gi_input *input = &loading->inputs->files[frame.file];
        int channels = count_channels(input, &source->fields.all[GI_FIELD_CHANNEL], &frame);
        if (!frame.failed && channel >= channels) {
            gi_error_set(loading->err, GI_BAD_FILE, "%s has %d channel%s, so no channel %d%s",
                         input->image.path, channels, gi_plural((uint64_t)channels), channel,
                         gi_has_unnamed_pages(input, &frame)
                             ? "; if its pages are channels, say so with axes"
                             : "");
            frame.failed = true;
            if (!skip(loading, input->image.path))
                return false;
        }
        if (frame.axes.channel < 0)
            frame.shape.channels = 1;
        if (frame.axes.channel < 0 || frame.axes.channel == channel || channel >= channels)
            source->frames[count++] = frame;
    }
    source->frame_count = count;
    gi_fields_pin(&source->fields, gi_field_bit(GI_FIELD_CHANNEL));
    if (count == 0 && source->fields.all[GI_FIELD_CHANNEL].origin == GI_FIELD_IN_PATH)
        return gi_fail(loading->err, GI_BAD_FILE, "no file has %d as the {channel} of its path",
                       channel);
    return count > 0 ||
           gi_fail(loading->err, GI_BAD_FILE,
                   "%s holds no page of channel %d: load the other files of its set too",
                   loading->inputs->files[loading->first_file].image.path, channel);
}

static void note_costs(const struct gi_inputs *inputs, struct gi_source *source)
{
    for (int i = 0; i < source->frame_count; i++) {
        const struct gi_page *page = gi_frame_page(inputs, &source->frames[i]);
        struct gi_reading reading = gi_frame_reading(inputs, &source->frames[i]);
        size_t row_bytes = gi_row_bytes(page->shape, reading.type);
        size_t block_bytes = row_bytes * (size_t)GI_MIN(page->block_rows, page->shape.height);
        size_t reader_bytes = gi_reading_memory(&reading, page);
        source->in_blocks |= page->compressed || page->block_rows > 1;
        source->needs_decoder |= page->compressed || page->reader_bytes > 0;
        source->row_bytes = GI_MAX(source->row_bytes, row_bytes);
        source->block_bytes = GI_MAX(source->block_bytes, block_bytes);
        source->reader_bytes = GI_MAX(source->reader_bytes, reader_bytes);
    }
}

static bool find_files(struct loading *loading, int threads)
{
    const char *typed = loading->args->list ? loading->args->list : loading->args->path;
    if (list_files(loading->args, typed, &loading->list, loading->err))
        return probe_all(loading, threads, false);
    hint_at_pipeline_folder(loading->pipeline, loading->args, loading->err);
    if (!skip(loading, typed))
        return false;
    /* No file has an empty path, so this stands in as an unreadable one. */
    *GI_APPEND(loading->list.files, loading->list.count) =
        (struct gi_listed_file){ .path = gi_copy(""), .below = 0 };
    return probe_all(loading, threads, true);
}

static bool find_source(struct loading *loading, int threads)
{
    struct gi_source *source = &loading->inputs->sources[loading->step];
    source->args = loading->args;
    loading->key = loading->args->list ? "list" : "path";
    if (!find_files(loading, threads))
        return false;
    source->images_left_out = loading->list.left_out;
    loading->key = "channel";
    gather_frames(loading, source);
    set_axes(loading->inputs, source);
    if (loading->args->has_channel && !pick_channel(loading, source))
        return false;
    loading->key = "frames";
    if (!gi_slice_frames(source, loading->err))
        return false;
    note_costs(loading->inputs, source);
    return true;
}

bool gi_inputs_find(const struct gi_pipeline *pipeline, int threads, struct gi_inputs *inputs,
                    struct gi_error *err)
{
    inputs->sources = GI_NEW(struct gi_source, (size_t)pipeline->step_count);
    inputs->source_count = pipeline->step_count;
    for (int i = 0; i < pipeline->step_count; i++) {
        const struct gi_step *step = &pipeline->steps[i];
        struct loading loading = { pipeline, i, step->args, .inputs = inputs, .err = err };
        bool ok = step->op->role != GI_ROLE_LOAD || find_source(&loading, threads);
        gi_file_list_free(&loading.list);
        if (!ok)
            return gi_step_blame(pipeline, step, loading.key, err);
    }
    return true;
}

void gi_inputs_free(struct gi_inputs *inputs)
{
    for (int i = 0; i < inputs->file_count; i++) {
        gi_image_file_free(&inputs->files[i].image);
        gi_file_fields_free(&inputs->files[i].fields);
        free(inputs->files[i].resolved);
    }
    for (int i = 0; i < inputs->source_count; i++) {
        free(inputs->sources[i].frames);
        gi_fields_free(&inputs->sources[i].fields);
    }
    free(inputs->files);
    free(inputs->sources);
    *inputs = (struct gi_inputs){ 0 };
}

char *gi_frame_label(const struct gi_inputs *inputs, const struct gi_frame *frame)
{
    const struct gi_image_file *image = &inputs->files[frame->file].image;
    return image->page_count > 1 ? gi_sprintf("%s page %d", image->path, frame->page)
                                 : gi_copy(image->path);
}

bool gi_has_unnamed_pages(const struct gi_input *input, const struct gi_frame *frame)
{
    const struct gi_page *page = &input->image.pages[frame->page];
    return input->image.page_count > 1 && page->shape.channels == 1 &&
           input->args->axes.count == 0 && frame->axes.channel < 0 &&
           (!page->hyperstack || gi_hyperstack_plane_count(page->hyperstack) == 1);
}

int gi_frame_picked_channel(const struct gi_inputs *inputs, const struct gi_frame *frame)
{
    const struct gi_load_args *args = inputs->files[frame->file].args;
    return args->has_channel && gi_field_is_absent(gi_frame_field(inputs, frame, GI_FIELD_CHANNEL))
               ? args->channel
               : -1;
}

bool gi_frame_nodata(const struct gi_inputs *inputs, const struct gi_frame *frame, double *nodata)
{
    const struct gi_optional *given = &inputs->files[frame->file].args->nodata;
    const struct gi_page *page = gi_frame_page(inputs, frame);
    *nodata = given->kind == GI_OPTIONAL_NUMBER ? given->number : page->nodata;
    return given->kind == GI_OPTIONAL_ABSENT ? page->has_nodata : given->kind == GI_OPTIONAL_NUMBER;
}

enum gi_sample_type gi_frame_value_type(const struct gi_inputs *inputs,
                                        const struct gi_frame *frame)
{
    enum gi_sample_type stored = gi_frame_page(inputs, frame)->type;
    if (!gi_frame_reading(inputs, frame).scales)
        return stored;
    return gi_type_holds(GI_FLOAT32, stored) ? GI_FLOAT32 : GI_FLOAT64;
}

struct gi_reading gi_frame_reading(const struct gi_inputs *inputs, const struct gi_frame *frame)
{
    const struct gi_load_args *args = inputs->files[frame->file].args;
    struct gi_reading_choices choices = {
        .scaled = args->scaled,
        .masked = args->mask == GI_MASK_APPLY,
        .overrides_nodata = args->nodata.kind != GI_OPTIONAL_ABSENT,
        .nodata = args->nodata.kind == GI_OPTIONAL_NUMBER ? args->nodata.number : NAN,
    };
    return gi_page_reading(gi_frame_page(inputs, frame), choices);
}
