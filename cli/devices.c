/* gpuimg devices: what this machine offers. Having no GPU is an answer, not a failure. */
#include <stdio.h>

#include "cli/cli.h"
#include "core/base/memory.h"

struct gpus {
    struct gi_gpu_info *items;
    int count;
    const char *problem; /* why there are none, or no more; else NULL */
};

static struct gpus find_gpus(struct gi_error *err)
{
    struct gpus gpus = { .problem = err->text };
    int count;
    if (!gi_gpu_count(&count, err))
        return gpus;
    gpus.items = GI_NEW(struct gi_gpu_info, (size_t)count);
    while (gpus.count < count && gi_gpu_describe(gpus.count, &gpus.items[gpus.count], err))
        gpus.count++;
    if (gpus.count == count)
        gpus.problem = count ? NULL : "CUDA finds no GPU";
    return gpus;
}

static void print_text(const struct gi_settings *settings, const struct gpus *gpus)
{
    printf("cpu     %s vectors, %d thread%s, %s of working memory\n", gi_simd_names[settings->simd],
           settings->threads, gi_plural((uint64_t)settings->threads),
           gi_size_label(settings->memory_bytes).chars);
    for (int i = 0; i < gpus->count; i++) {
        const struct gi_gpu_info *gpu = &gpus->items[i];
        printf("cuda:%-2d %s, compute capability %d.%d, %d multiprocessors, %s of memory\n", i,
               gpu->name, gpu->major, gpu->minor, gpu->multiprocessors,
               gi_size_label(gpu->memory_bytes).chars);
    }
    if (gpus->problem)
        printf("cuda    %s\n", gpus->problem);
}

static void add_gpu_json(struct gi_json *json, int index, const struct gi_gpu_info *gpu)
{
    char capability[32];
    snprintf(capability, sizeof capability, "%d.%d", gpu->major, gpu->minor);
    gi_json_object(json, NULL);
    gi_json_int(json, "index", index);
    gi_json_string(json, "name", gpu->name);
    gi_json_string(json, "compute_capability", capability);
    gi_json_int(json, "multiprocessors", gpu->multiprocessors);
    gi_json_int(json, "memory_bytes", (int64_t)gpu->memory_bytes);
    gi_json_int(json, "max_texture_width", gpu->max_texture_width);
    gi_json_int(json, "max_texture_height", gpu->max_texture_height);
    gi_json_close(json);
}

static void print_json(const struct gi_settings *settings, const struct gpus *gpus)
{
    struct gi_json json = { 0 };
    gi_json_object(&json, NULL);
    gi_json_object(&json, "cpu");
    gi_json_string(&json, "simd", gi_simd_names[settings->simd]);
    gi_json_int(&json, "threads", settings->threads);
    gi_json_int(&json, "memory_bytes", (int64_t)settings->memory_bytes);
    gi_json_close(&json);
    gi_json_bool(&json, "cuda_built_in", GI_WITH_CUDA);
    gi_json_array(&json, "gpus");
    for (int i = 0; i < gpus->count; i++)
        add_gpu_json(&json, i, &gpus->items[i]);
    gi_json_close(&json);
    gi_json_string(&json, "gpu_problem", gpus->problem);
    gi_json_close(&json);
    cli_print_json(&json);
}

int cli_devices(struct cli_options *options)
{
    struct gi_error err;
    struct gpus gpus = find_gpus(&err);
    if (options->json)
        print_json(&options->settings, &gpus);
    else
        print_text(&options->settings, &gpus);
    free(gpus.items);
    return GI_OK;
}
