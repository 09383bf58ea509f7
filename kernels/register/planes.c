#include "kernels/register/planes.h"

#include "kernels/gaussian/gaussian.h"
#include "kernels/pointwise/add.h"

void gi_launch_on_plane(struct gi_frame_call *call, const struct gi_kernel *kernel,
                        const void *args, struct gi_plane out, struct gi_plane in)
{
    call->launch(call, kernel,
                 &(struct gi_call){ .args = args, .in = { in }, .in_count = 1, .out = out });
}

struct gi_plane gi_sum_channels(struct gi_frame_call *call, const struct gi_image *image,
                                struct gi_plane room, struct gi_plane spare)
{
    struct gi_plane sum = gi_image_plane(image, 0);
    for (int channel = 1; channel < image->channels; channel++) {
        struct gi_call add = { .in = { sum, gi_image_plane(image, channel) }, .in_count = 2 };
        sum = add.out = (image->channels - channel) % 2 ? room : spare;
        call->launch(call, &gi_add_kernel, &add);
    }
    return sum;
}

static size_t plane_bytes(struct gi_size size)
{
    return (size_t)size.width * (size_t)size.height * sizeof(float);
}

struct gi_blur gi_blur_prepare(struct gi_scratch *scratch, struct gi_size size, double sigma,
                               struct gi_window edges)
{
    struct gi_blur blur = { .window = edges, .sigma = sigma };
    blur.window.size = gi_gaussian_window_size((struct gi_pair){ sigma, sigma }, 3);
    struct gi_size weights = gi_gaussian_weights_size(blur.window.size);
    blur.weights = scratch->plane(scratch, weights, sizeof(float));
    blur.host_weights = scratch->host(scratch, plane_bytes(weights));
    scratch->temp(scratch, &gi_gaussian_kernel, &blur.window, size, size.height);
    return blur;
}

void gi_blur_begin(struct gi_frame_call *call, const struct gi_blur *blur)
{
    gi_gaussian_weights((struct gi_pair){ blur->sigma, blur->sigma }, blur->window.size,
                        blur->host_weights);
    call->upload(call, blur->weights, blur->host_weights,
                 (size_t)blur->weights.width * sizeof(float));
}

void gi_blur_run(struct gi_frame_call *call, const struct gi_blur *blur, struct gi_plane out,
                 struct gi_plane in)
{
    call->launch(
        call, &gi_gaussian_kernel,
        &(struct gi_call){
            .args = &blur->window, .in = { in, blur->weights }, .in_count = 2, .out = out });
}

void *gi_fetch_prepare(struct gi_scratch *scratch, struct gi_size size)
{
    return scratch->on_device ? scratch->host(scratch, plane_bytes(size)) : NULL;
}

bool gi_fetch_plane(struct gi_frame_call *call, struct gi_plane *plane, void *memory)
{
    if (call->on_device) {
        size_t row_bytes = (size_t)plane->width * sizeof(float);
        call->download(call, memory, *plane, row_bytes);
        plane->data = memory;
        plane->pitch = row_bytes;
    }
    return call->wait(call);
}
