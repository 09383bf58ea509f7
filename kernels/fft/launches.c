#include "kernels/fft/launches.h"

static struct gi_strides strides_of(const struct gi_volume *volume)
{
    return (struct gi_strides){ volume->plane.pitch, volume->slice_stride };
}

/* A call whose `out` counts strips. */
static struct gi_call call_of(const struct gi_fft_axis *axis, const void *args, void *written,
                              int strips)
{
    return (struct gi_call){
        .args = args,
        .in = { axis->tables },
        .in_count = 1,
        .out = { .data = written,
                 .width = 2 * GI_FFT_STRIP * axis->stages.length,
                 .height = strips,
                 .rows = { 0, strips } },
    };
}

static struct gi_fft_tiling tiling_of(const struct gi_fft_batch *batch,
                                      const struct gi_volume *image, struct gi_span slices)
{
    return (struct gi_fft_tiling){
        .image = { image->plane.width, image->plane.height, image->depth },
        .step = batch->step,
        .first_tile = batch->tiles.first,
        .slices = slices,
        .image_strides = strides_of(image),
        .spectrum_strides = strides_of(&batch->spectrum),
    };
}

static void forward_rows(const struct gi_fft_batch *batch, const struct gi_fft_source *source,
                         struct gi_span slices)
{
    const struct gi_fft_axis *axis = &batch->fft->across;
    struct gi_fft_forward_args args = {
        .stages = axis->stages,
        .tiling = tiling_of(batch, &source->image, slices),
        .height = batch->fft->size.height,
        .lead = { source->lead.width, source->lead.height },
        .border = source->border,
        .fill = source->fill,
        .scale = source->scale / 2,
        .hole = source->hole / 2,
    };
    struct gi_call call = call_of(axis, &args, batch->spectrum.plane.data,
                                  gi_fft_strip_count(slices.count, args.height));
    call.in[call.in_count++] = source->image.plane;
    batch->call->launch(batch->call, &gi_fft_forward_kernel, &call);
}

static void inverse_rows(const struct gi_fft_batch *batch, const struct gi_fft_target *target,
                         struct gi_span slices)
{
    const struct gi_fft_axis *axis = &batch->fft->across;
    struct gi_fft_inverse_args args = {
        .stages = axis->stages,
        .tiling = tiling_of(batch, &target->image, slices),
        .skip = target->skip.width,
        .finish = target->finish,
        .measured_strides = strides_of(&target->measured),
    };
    struct gi_call call = call_of(axis, &args, target->image.plane.data,
                                  gi_fft_strip_count(slices.count, batch->step.height));
    call.in[call.in_count++] = batch->spectrum.plane;
    if (gi_fft_reads_measured(args.finish.ending))
        call.in[call.in_count++] = target->measured.plane;
    batch->call->launch(batch->call, &gi_fft_inverse_kernel, &call);
}

static void launch_lines(const struct gi_fft_batch *batch, const struct gi_fft_axis *axis,
                         struct gi_fft_lines_args args, int first_slice,
                         const struct gi_volume *filter)
{
    args.stages = axis->stages;
    args.width = batch->spectrum.plane.width;
    struct gi_call call = call_of(
        axis, &args,
        gi_strided_row(batch->spectrum.plane.data, strides_of(&batch->spectrum), first_slice, 0),
        gi_fft_strip_count(args.groups * args.sheets, args.width));
    if (filter)
        call.in[call.in_count++] = filter->plane;
    batch->call->launch(batch->call, &gi_fft_lines_kernel, &call);
}

static void transform_columns(const struct gi_fft_batch *batch, enum gi_fft_direction direction,
                              struct gi_span slices, const struct gi_volume *filter,
                              const struct gi_fft_target *target)
{
    struct gi_fft_lines_args args = {
        .direction = direction,
        .sheets = 1,
        .groups = slices.count,
        .entry_stride = batch->spectrum.plane.pitch,
        .group_stride = batch->spectrum.slice_stride,
        .held = batch->fft->size.height,
        .wanted = { target ? target->skip.height : 0, batch->step.height },
    };
    launch_lines(batch, &batch->fft->down, args, slices.first, filter);
}

static bool is_flat(const struct gi_fft_batch *batch)
{
    return batch->fft->size.depth == 1;
}

/* A CPU takes a slice through both its passes while it is in the cache. With several threads the
 * start of a launch costs more than that saves. */
static int slices_at_once(const struct gi_fft_batch *batch, int slices)
{
    return batch->call->on_device || batch->call->threads > 1 ? slices : 1;
}

void gi_fft_enter(const struct gi_fft_batch *batch, const struct gi_fft_source *source)
{
    int count = batch->tiles.count * source->image.depth;
    for (struct gi_span slices = { 0, slices_at_once(batch, count) }; slices.first < count;
         slices.first += slices.count) {
        forward_rows(batch, source, slices);
        if (!is_flat(batch))
            transform_columns(batch, GI_FFT_FORWARD, slices, NULL, NULL);
    }
}

void gi_fft_turn(const struct gi_fft_batch *batch, enum gi_fft_direction direction,
                 const struct gi_fft_source *source, const struct gi_volume *filter,
                 const struct gi_fft_target *target)
{
    int depth = source ? source->image.depth : target->image.depth;
    if (is_flat(batch)) {
        transform_columns(batch, direction, (struct gi_span){ 0, batch->tiles.count * depth },
                          filter, target);
        return;
    }
    /* The border across slices is the same before and after the other axes are transformed. Adding
     * it only now spares those passes the padding. */
    struct gi_fft_lines_args args = {
        .direction = direction,
        .sheets = batch->fft->size.height,
        .groups = batch->tiles.count,
        .entry_stride = batch->spectrum.slice_stride,
        .sheet_stride = batch->spectrum.plane.pitch,
        .group_stride = (size_t)depth * batch->spectrum.slice_stride,
        .held = depth,
        .lead = source ? source->lead.depth : 0,
        .border = source ? source->border : GI_BORDER_CONSTANT,
        .wanted = { target ? target->skip.depth : 0, depth },
    };
    launch_lines(batch, &batch->fft->deep, args, 0, filter);
}

void gi_fft_leave(const struct gi_fft_batch *batch, const struct gi_fft_target *target)
{
    int count = batch->tiles.count * target->image.depth;
    for (struct gi_span slices = { 0, slices_at_once(batch, count) }; slices.first < count;
         slices.first += slices.count) {
        if (!is_flat(batch))
            transform_columns(batch, GI_FFT_INVERSE, slices, NULL, target);
        inverse_rows(batch, target, slices);
    }
}
