/* From samples as they are stored to samples as readers deliver them. */
#ifndef GI_CORE_CODEC_STORED_SAMPLES_H
#define GI_CORE_CODEC_STORED_SAMPLES_H

#include "kernels/samples/type.h"

#define GI_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* Reverses each sample of 16, 24, 32 or 64 bits. Other depths are bit streams, and stay. */
void gi_swap_samples(void *samples, size_t bytes, int bits);

/* Inverts the top bit of each native sample of 8, 16, 32 or 64 bits, which turns signed integers
 * into unsigned ones and back. */
void gi_flip_sign_bits(void *samples, size_t bytes, int bits);

/* Widens `count` samples of `bits` each, and puts them `step` samples apart. Floats, and integers
 * that fill their type, are in native byte order; other integers come highest bit first. */
void gi_unpack_samples(const uint8_t *stored, int bits, size_t count, enum gi_sample_type type,
                       void *samples, size_t step);

/* Sets `count` samples, `step` apart, to the low bits of `value`. */
void gi_fill_samples(uint64_t value, size_t count, enum gi_sample_type type, void *samples,
                     size_t step);

#endif
