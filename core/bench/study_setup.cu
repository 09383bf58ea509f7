#include "core/bench/study_setup.h"

#include "core/backend/cuda/check.cuh"

static const char *const reading_limits = "report its texture limits";

static bool within(size_t value, size_t limit, const char *unit, gi_error *err)
{
    return value <= limit ||
           gi_fail(err, GI_BAD_USAGE, "such a texture takes %zu %s, not %zu", limit, unit, value);
}

static bool within_limit(int gpu, cudaDeviceAttr attribute, size_t value, const char *unit,
                         gi_error *err)
{
    int limit;
    return gi_cuda_ok(cudaDeviceGetAttribute(&limit, attribute, gpu), reading_limits, err) &&
           within(value, (size_t)limit, unit, err);
}

template <class Texel>
static bool describe_pitched(int gpu, const gi_plane *plane, cudaResourceDesc *memory,
                             gi_error *err)
{
    size_t texels = GI_DIV_UP(plane->width * sizeof(float), sizeof(Texel));
    size_t rows = (size_t)plane->height;
    memory->resType = cudaResourceTypePitch2D;
    memory->res.pitch2D = { plane->data, cudaCreateChannelDesc<Texel>(), texels, rows,
                            plane->pitch };
    return within_limit(gpu, cudaDevAttrMaxTexture2DLinearWidth, texels, "texels a row", err) &&
           within_limit(gpu, cudaDevAttrMaxTexture2DLinearHeight, rows, "rows", err) &&
           within_limit(gpu, cudaDevAttrMaxTexture2DLinearPitch, plane->pitch, "bytes a row", err);
}

static bool describe_linear(int gpu, const gi_plane *plane, cudaResourceDesc *memory, gi_error *err)
{
    cudaChannelFormatDesc texel = cudaCreateChannelDesc<float4>();
    size_t bytes = plane->pitch * (size_t)plane->height, limit;
    memory->resType = cudaResourceTypeLinear;
    memory->res.linear = { plane->data, texel, bytes };
    return gi_cuda_ok(cudaDeviceGetTexture1DLinearMaxWidth(&limit, &texel, gpu), reading_limits,
                      err) &&
           within(bytes / sizeof(float4), GI_MIN(limit, (size_t)INT32_MAX), "texels", err);
}

/* The caller frees `*owned` even after a failure. */
static bool describe_array(int gpu, const gi_plane *plane, cudaResourceDesc *memory, void **owned,
                           gi_error *err)
{
    cudaChannelFormatDesc texel = cudaCreateChannelDesc<float4>();
    size_t texels = GI_DIV_UP((size_t)plane->width, 4), rows = (size_t)plane->height;
    cudaArray_t array;
    if (!within_limit(gpu, cudaDevAttrMaxTexture2DWidth, texels, "texels a row", err) ||
        !within_limit(gpu, cudaDevAttrMaxTexture2DHeight, rows, "rows", err) ||
        !gi_cuda_ok(cudaMallocArray(&array, &texel, texels, rows), "allocate an array", err))
        return false;
    *owned = array;
    memory->resType = cudaResourceTypeArray;
    memory->res.array.array = array;
    /* The copy uses the default stream, which a queue's stream does not wait for. */
    return gi_cuda_ok(cudaMemcpy2DToArray(array, 0, 0, plane->data, plane->pitch,
                                          texels * sizeof(float4), rows, cudaMemcpyDeviceToDevice),
                      "fill an array", err) &&
           gi_cuda_ok(cudaDeviceSynchronize(), "fill an array", err);
}

static bool bind(gi_study_setup *setup, int gpu, int input, const gi_plane *plane, gi_error *err)
{
    cudaResourceDesc memory = {};
    bool described = false;
    switch (setup->study->source) {
    case GI_STUDY_GLOBAL:
        return true;
    case GI_STUDY_PITCHED:
        described = describe_pitched<float4>(gpu, plane, &memory, err);
        break;
    case GI_STUDY_PIXELS:
        described = describe_pitched<float>(gpu, plane, &memory, err);
        break;
    case GI_STUDY_LINEAR:
        described = describe_linear(gpu, plane, &memory, err);
        break;
    case GI_STUDY_ARRAY:
        described = describe_array(gpu, plane, &memory, &setup->arrays[input], err);
        break;
    }

    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModePoint;
    sampling.readMode = cudaReadModeElementType;
    cudaTextureObject_t texture;
    if (!described || !gi_cuda_ok(cudaCreateTextureObject(&texture, &memory, &sampling, NULL),
                                  "make a texture", err))
        return false;
    setup->textures[input] = texture;
    return true;
}

static void launch(const gi_call *call)
{
    const gi_study_setup *setup = (const gi_study_setup *)call->args;
    gi_call bound = *call;
    for (int i = 0; i < call->in_count; i++)
        bound.in[i].texture = setup->textures[i];
    setup->study->launch(&bound);
}

bool gi_study_open(gi_study_setup *setup, const gi_study *study, const gi_call *call, gi_error *err)
{
    *setup = {};
    setup->study = study;
    setup->kernel.name = study->name;
    setup->kernel.cuda = launch;
    int gpu;
    bool ok = gi_cuda_ok(cudaGetDevice(&gpu), "name itself", err);
    for (int i = 0; ok && i < call->in_count; i++)
        ok = bind(setup, gpu, i, &call->in[i], err);
    return ok &&
           (!study->prepare || gi_cuda_ok((cudaError_t)study->prepare(), "set up a kernel", err));
}

/* Fails only after an earlier GPU error, which has lost the memory anyway. */
bool gi_study_close(gi_study_setup *setup, gi_error *err)
{
    bool ok = gi_cuda_ok(cudaDeviceSynchronize(), "finish its work", err);
    for (int i = 0; ok && i < GI_MAX_INPUTS; i++)
        ok = (!setup->textures[i] ||
              gi_cuda_ok(cudaDestroyTextureObject(setup->textures[i]), "free a texture", err)) &&
             (!setup->arrays[i] ||
              gi_cuda_ok(cudaFreeArray((cudaArray_t)setup->arrays[i]), "free an array", err));
    return ok;
}
