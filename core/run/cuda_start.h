/* Starts CUDA on a thread of its own, once in a process, so that other work need not wait for it.
 */
#ifndef GI_CORE_RUN_CUDA_START_H
#define GI_CORE_RUN_CUDA_START_H

#include "core/backend/backend.h"

enum gi_cuda_state { GI_GPU_COLD, GI_GPU_STARTING, GI_GPU_UP, GI_GPU_FAILED };

/* Call before gi_cuda_start. It calls setenv, so no other thread may be running. */
void gi_cuda_prepare(void);
void gi_cuda_start(int gpu);
enum gi_cuda_state gi_cuda_state(void);

/* Waits for the start. */
bool gi_cuda_start_result(struct gi_gpu_info *info, uint64_t *free_bytes, struct gi_error *err);

#endif
