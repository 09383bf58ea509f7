#include "core/run/sinks/conversion.h"

#include "kernels/measure/range.h"

struct gi_conversion gi_conversion_for(const struct gi_worker *worker)
{
    const struct gi_job *job = worker->job;
    const struct gi_output *output = &worker->plan->outputs.all[job->output];
    const struct gi_layout *layout = &output->layout;
    const struct gi_save_args *keys = worker->plan->pipeline->steps[output->sink->step].args;
    struct gi_nodata nodata = gi_nodata_for(layout->nodata, layout->type);
    bool paints = keys->has_colormap || keys->stretch != GI_STRETCH_LINEAR,
         f64 = gi_worker_node(worker)->f64;
    struct gi_conversion conversion = {
        .kernel = paints ? &gi_paint_kernel
                  : f64  ? &gi_pack_f64_kernel
                         : &gi_pack_kernel,
        .args = { .pack = { .type = layout->type,
                            .channels = layout->shapes[job->page].channels,
                            .f64 = f64,
                            .has_nodata = layout->has_nodata && nodata.matches,
                            .nodata = gi_nodata_value(nodata, layout->type),
                            .avoids_nodata = output->avoids_nodata,
                            .min = gi_sample_traits[layout->type].min,
                            .max = gi_sample_traits[layout->type].max,
                            .stretch = keys->range.kind != GI_RANGE_ABSENT,
                            .high = 1 },
                  .stretch = keys->stretch,
                  .has_colormap = keys->has_colormap,
                  .are_labels = keys->has_colormap && keys->colormap == GI_COLORMAP_LABELS },
        .keys = keys,
        .channels = { 0, gi_job_shape(worker->plan, job).channels },
    };
    if (keys->has_colormap && !conversion.args.are_labels)
        memcpy(conversion.args.colours, gi_colormaps[keys->colormap],
               sizeof conversion.args.colours);
    if (job->extra >= 0)
        conversion.ranges = gi_scheduler_result(worker->scheduler, job->extra)->records;
    if (output->channels[job->page] >= 0)
        conversion.channels = (struct gi_span){ output->channels[job->page], 1 };
    return conversion;
}

/* A frame without finite samples has NaN for both ends. */
static struct gi_used_range range_of(const struct gi_conversion *conversion, int channel)
{
    bool by_channel = conversion->keys->range_over == GI_RANGE_OVER_CHANNEL;
    const double typed[] = { conversion->keys->range.low, conversion->keys->range.high };
    const double *ends = conversion->ranges
                             ? gi_record(conversion->ranges, by_channel ? (size_t)channel : 0)
                             : typed;
    return (struct gi_used_range){ .channel = by_channel ? channel : -1,
                                   .low = ends[0],
                                   .high = ends[1] };
}

void gi_conversion_report(const struct gi_worker *worker, const struct gi_conversion *conversion)
{
    int count = conversion->keys->range_over == GI_RANGE_OVER_CHANNEL
                    ? conversion->channels.count
                    : conversion->keys->range.kind != GI_RANGE_ABSENT;
    for (int i = 0; i < count; i++)
        gi_output_add_range(worker->files, worker->job,
                            range_of(conversion, conversion->channels.first + i));
}

bool gi_conversion_launch(struct gi_worker *worker, struct gi_conversion *conversion,
                          const struct gi_view *band, const struct gi_view *packed,
                          uint64_t *counts, struct gi_error *err)
{
    struct gi_paint_args *args = &conversion->args;
    for (int i = 0; i < conversion->channels.count; i++) {
        int channel = conversion->channels.first + i;
        struct gi_used_range range = range_of(conversion, channel);
        args->low = isnan(range.low) ? 0 : range.low;
        args->high = isnan(range.high) ? 0 : range.high;
        if (conversion->kernel != &gi_paint_kernel) {
            args->pack.low = args->low;
            args->pack.high = args->high;
        }
        struct gi_call call = { .args = args,
                                .in = { gi_view_plane(band, channel) },
                                .in_count = 1,
                                .out = gi_view_plane(packed, 0),
                                .channel = i };
        call.counts = counts;
        if (!worker->queue->api->launch(worker->queue, conversion->kernel, &call, err))
            return false;
    }
    return true;
}
