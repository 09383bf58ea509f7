/* The rigged build: gpuimg, with a pretend GPU and with faults on demand.
 *
 * RIG_FAULT=CALL:N:ACTION acts on the Nth call, from 1, of read, write, rename, sync, alloc, map or
 * launch. ACTION is `fail`, which all later calls do too, or the number of a signal to raise.
 * RIG_GPU_DELAY_MS is how long the GPU takes to start. */
#ifndef GI_TESTS_RIG_RIG_H
#define GI_TESTS_RIG_RIG_H

#include <stdbool.h>

bool rig_fails(const char *call);

/* The linker sends calls of `name` to WRAPPED(name), and REAL(name) to the true one. */
#define WRAPPED(name) __wrap_##name
#define REAL(name) __real_##name

#endif
