/* The byte and bit transposes that make arrays of numbers compress better. */
#ifndef GI_CORE_CODEC_SHUFFLE_H
#define GI_CORE_CODEC_SHUFFLE_H

#include "kernels/common.h"

/* From samples of `size` bytes to their byte planes, and back. Any bytes past the last whole sample
 * are copied. */
void gi_shuffle_bytes(const uint8_t *samples, size_t bytes, size_t size, uint8_t *planes);
void gi_unshuffle_bytes(const uint8_t *planes, size_t bytes, size_t size, uint8_t *samples);

/* Undoes one block of Bitshuffle. `count` is a multiple of 8, and `spare` has room for the block.
 */
void gi_unshuffle_bits(const uint8_t *planes, size_t count, size_t size, uint8_t *spare,
                       uint8_t *samples);

#endif
