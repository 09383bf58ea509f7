/* Finding and starting GPUs. */
#include <stdio.h>

#include "core/backend/backend.h"
#include "core/backend/cuda/check.cuh"

static bool explain_absence(cudaError_t code, gi_error *err)
{
    int driver = 0;
    if (code == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess &&
        driver > 0)
        return gi_fail(err, GI_BAD_DEVICE,
                       "no GPU: the NVIDIA driver offers CUDA %d.%d, and this gpuimg needs %d",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (code == cudaErrorInsufficientDriver || code == cudaErrorStubLibrary)
        return gi_fail(err, GI_BAD_DEVICE, "no GPU: no NVIDIA driver is installed");
    if (code == cudaErrorNoDevice || code == cudaSuccess)
        return gi_fail(err, GI_BAD_DEVICE, "no GPU: the NVIDIA driver shows no device");
    return gi_fail(err, GI_BAD_DEVICE, "no GPU: %s (CUDA error %d)", cudaGetErrorString(code),
                   (int)code);
}

bool gi_gpu_count(int *count, gi_error *err)
{
    cudaError_t code = cudaGetDeviceCount(count);
    if (code == cudaSuccess && *count > 0)
        return true;
    *count = 0;
    return explain_absence(code, err);
}

bool gi_gpu_describe(int gpu, gi_gpu_info *info, gi_error *err)
{
    cudaDeviceProp device;
    if (!gi_cuda_ok(cudaGetDeviceProperties(&device, gpu), "describe itself", err))
        return false;
    snprintf(info->name, sizeof info->name, "%s", device.name);
    info->major = device.major;
    info->minor = device.minor;
    info->multiprocessors = device.multiProcessorCount;
    info->memory_bytes = device.totalGlobalMem;
    info->max_texture_width = device.maxTexture2DLinear[0];
    info->max_texture_height = device.maxTexture2DLinear[1];
    return true;
}

static __global__ void nothing()
{
}

bool gi_gpu_start(int gpu, uint64_t *free_bytes, gi_error *err)
{
    int count;
    if (!gi_gpu_count(&count, err))
        return false;
    if (gpu >= count)
        return gi_fail(err, GI_BAD_DEVICE, "no GPU cuda:%d: the last is cuda:%d", gpu, count - 1);
    /* Loading a kernel shows now, rather than mid-run, whether this build has code for the GPU. */
    cudaFuncAttributes attributes;
    size_t free_now, total;
    if (!gi_cuda_ok(cudaSetDevice(gpu), "start", err) ||
        !gi_cuda_ok(cudaFuncGetAttributes(&attributes, nothing), "load gpuimg's kernels", err) ||
        !gi_cuda_ok(cudaMemGetInfo(&free_now, &total), "report its memory", err))
        return false;
    *free_bytes = free_now;
    return true;
}
