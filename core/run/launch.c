#include "core/run/launch.h"

/* For a kernel that routes channels: the input plane that this output channel comes from. */
static struct gi_plane joined_plane(const struct gi_kernel *kernel, const struct gi_call *call,
                                    const struct gi_view *const *in)
{
    int count = 0;
    for (int i = 0; i < call->in_count; i++)
        count += in[i]->channels;
    struct gi_span taken;
    kernel->channels(call->args, count, &taken);
    int channel = taken.first + call->channel;
    for (; channel >= (*in)->channels; in++)
        channel -= (*in)->channels;
    return gi_view_plane(*in, channel);
}

bool gi_launch_channel(struct gi_worker *worker, const struct gi_kernel *kernel,
                       struct gi_call *call, const struct gi_view *const *in,
                       const struct gi_view *out, struct gi_error *err)
{
    for (int i = 0; i < call->in_count; i++)
        call->in[i] = gi_view_plane(in[i], call->channel);
    call->out = gi_view_plane(out, call->channel);
    call->first_column = in[0]->first_column;
    if (!kernel->channels)
        return worker->queue->api->launch(worker->queue, kernel, call, err);
    struct gi_call routed = *call;
    routed.in[0] = joined_plane(kernel, call, in);
    routed.in_count = 1;
    return worker->queue->api->launch(worker->queue, kernel, &routed, err);
}

bool gi_band_launch(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_call call,
                    const struct gi_view *const *in, const struct gi_view *out,
                    struct gi_error *err)
{
    for (call.channel = 0; call.channel < out->channels; call.channel++)
        if (!gi_launch_channel(worker, kernel, &call, in, out, err))
            return false;
    return true;
}

bool gi_band_temp(struct gi_worker *worker, const struct gi_kernel *kernel, struct gi_size in,
                  int out_rows, struct gi_call *call, struct gi_error *err)
{
    if (!kernel->temp_size)
        return true;
    struct gi_size size = kernel->temp_size(call->args, in, out_rows, !worker->queue->on_host);
    struct gi_block block = { .row_bytes = (size_t)size.width * sizeof(float),
                              .rows = (size_t)size.height };
    if (block.row_bytes * block.rows == 0)
        return true;
    if (!worker->queue->api->reserve(worker->queue, GI_SLOT_TEMP, &block, err))
        return false;
    call->temp = (struct gi_plane){ block.data,  block.pitch,        size.width,
                                    size.height, { 0, size.height }, 0 };
    return true;
}
