/* Seeded numbers and pixels, the same on every machine. */
#ifndef GI_TESTS_SUPPORT_RANDOM_H
#define GI_TESTS_SUPPORT_RANDOM_H

#include "kernels/common.h"

struct random {
    uint64_t state; /* any seed will do */
};

uint64_t random_bits(struct random *random);
/* Within low..high, both included. */
int random_int(struct random *random, int low, int high);

/* Fills float32 samples, or float64 if `f64`, in a style drawn at random: ordinary values whose
 * sums round, signed zeros, denormals or values near overflow, with holes and outliers or without.
 * `reach` is how many samples one result depends on. It thins the outliers, so that they do not
 * turn every result into NaN. */
void random_samples(struct random *random, void *samples, size_t count, bool f64, int reach);

#endif
