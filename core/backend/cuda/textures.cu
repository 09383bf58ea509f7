#include "core/backend/cuda/textures.cuh"

#include "core/backend/cuda/check.cuh"

enum { TEXEL_BYTES = 16 };

bool gi_textures_init(gi_textures *textures, int gpu, gi_error *err)
{
    const char *what = "report its texture limits";
    int texels, pitch;
    if (!gi_cuda_ok(cudaDeviceGetAttribute(&texels, cudaDevAttrMaxTexture2DLinearWidth, gpu), what,
                    err) ||
        !gi_cuda_ok(cudaDeviceGetAttribute(&pitch, cudaDevAttrMaxTexture2DLinearPitch, gpu), what,
                    err) ||
        !gi_cuda_ok(
            cudaDeviceGetAttribute(&textures->max_rows, cudaDevAttrMaxTexture2DLinearHeight, gpu),
            what, err))
        return false;
    textures->max_pitch = GI_MIN((size_t)pitch, (size_t)texels * TEXEL_BYTES);
    textures->count = 0;
    return true;
}

static bool create(const gi_plane *plane, bool f64, cudaTextureObject_t *object, gi_error *err)
{
    cudaResourceDesc memory = {};
    memory.resType = cudaResourceTypePitch2D;
    memory.res.pitch2D.devPtr = plane->data;
    memory.res.pitch2D.desc = f64 ? cudaCreateChannelDesc<int4>() : cudaCreateChannelDesc<float4>();
    memory.res.pitch2D.width = plane->pitch / TEXEL_BYTES;
    memory.res.pitch2D.height = (size_t)plane->rows.count;
    memory.res.pitch2D.pitchInBytes = plane->pitch;

    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModePoint;
    sampling.readMode = cudaReadModeElementType;
    return gi_cuda_ok(cudaCreateTextureObject(object, &memory, &sampling, NULL), "make a texture",
                      err);
}

static bool bind(gi_textures *textures, gi_plane *plane, bool f64, gi_error *err)
{
    auto *entry = textures->kept, *end = entry + textures->count;
    while (entry < end && (entry->data != plane->data || entry->pitch != plane->pitch ||
                           entry->rows != plane->rows.count || entry->f64 != f64))
        entry++;
    if (entry == end) {
        *entry = { plane->data, plane->pitch, plane->rows.count, f64, 0 };
        if (!create(plane, f64, &entry->object, err))
            return false;
        textures->count++;
    }
    plane->texture = entry->object;
    return true;
}

static bool fits(const gi_textures *textures, const gi_plane *plane)
{
    return plane->pitch <= textures->max_pitch && plane->rows.count <= textures->max_rows;
}

bool gi_textures_bind(gi_textures *textures, const gi_kernel *kernel, gi_call *call, gi_error *err)
{
    bool all_fit = fits(textures, &call->temp);
    for (int i = 0; i < call->in_count; i++)
        all_fit = all_fit && fits(textures, &call->in[i]);
    if (!all_fit)
        return true;

    bool may_overflow = textures->count + call->in_count + 1 > (int)GI_COUNT(textures->kept);
    if (may_overflow && !gi_textures_drop(textures, (cudaStream_t)call->stream, err))
        return false;
    for (int i = 0; i < call->in_count; i++)
        if (!bind(textures, &call->in[i], kernel->f64_inputs >> i & 1, err))
            return false;
    return !call->temp.data || call->temp.rows.count == 0 || call->temp.pitch == 0 ||
           bind(textures, &call->temp, false, err);
}

bool gi_textures_drop(gi_textures *textures, cudaStream_t stream, gi_error *err)
{
    bool ok = gi_cuda_ok(cudaStreamSynchronize(stream), "finish its work", err);
    for (int i = 0; i < textures->count && ok; i++)
        ok = gi_cuda_ok(cudaDestroyTextureObject(textures->kept[i].object), "free a texture", err);
    textures->count = 0;
    return ok;
}
