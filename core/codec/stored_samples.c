#include "core/codec/stored_samples.h"

#include <math.h>

typedef uint16_t words __attribute__((vector_size(16)));

/* Shifts and word shuffles are in every vector instruction set; byte shuffles are not. */
static inline words swap_vector(words v, int size)
{
    v = v << 8 | v >> 8;
    if (size == 4)
        return __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6);
    return size == 8 ? __builtin_shufflevector(v, v, 3, 2, 1, 0, 7, 6, 5, 4) : v;
}

static inline void swap_each(uint8_t *data, size_t bytes, int size)
{
    size_t at = 0;
    for (; size != 3 && at + sizeof(words) <= bytes; at += sizeof(words)) {
        words v;
        memcpy(&v, data + at, sizeof v);
        v = swap_vector(v, size);
        memcpy(data + at, &v, sizeof v);
    }
    for (; at < bytes; at += (size_t)size) {
        for (uint8_t *low = data + at, *high = low + size - 1; low < high; low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

void gi_swap_samples(void *samples, size_t bytes, int bits)
{
    if (bits == 16)
        swap_each(samples, bytes, 2);
    else if (bits == 24)
        swap_each(samples, bytes, 3);
    else if (bits == 32)
        swap_each(samples, bytes, 4);
    else if (bits == 64)
        swap_each(samples, bytes, 8);
}

static inline void store(void *samples, size_t at, int size, uint64_t value)
{
    if (size == 1)
        ((uint8_t *)samples)[at] = (uint8_t)value;
    else if (size == 2)
        ((uint16_t *)samples)[at] = (uint16_t)value;
    else if (size == 4)
        ((uint32_t *)samples)[at] = (uint32_t)value;
    else
        ((uint64_t *)samples)[at] = value;
}

/* Highest bit first. */
static uint64_t load_packed(const uint8_t *stored, size_t index, int bits)
{
    size_t first_bit = index * (size_t)bits;
    const uint8_t *byte = stored + first_bit / 8;
    int have = 8 - (int)(first_bit % 8);
    uint64_t value = *byte & (0xffu >> (8 - have));
    if (have >= bits)
        return value >> (have - bits);
    for (; have + 8 <= bits; have += 8)
        value = value << 8 | *++byte;
    int rest = bits - have;
    return rest ? value << rest | (uint64_t)(byte[1] >> (8 - rest)) : value;
}

/* A sign, 7 bits of exponent biased by 63, and 16 of fraction. */
static uint32_t widen_float24(const uint8_t *bytes)
{
    uint32_t value = (uint32_t)(bytes[GI_LITTLE_ENDIAN ? 2 : 0] << 16 | bytes[1] << 8 |
                                bytes[GI_LITTLE_ENDIAN ? 0 : 2]);
    uint32_t sign = value >> 23 << 31, exponent = value >> 16 & 0x7f, fraction = value & 0xffff;
    if (exponent == 0)
        return sign | gi_float_bits(ldexpf((float)fraction, -62 - 16));
    return sign | (exponent == 0x7f ? 0xff : exponent + 127 - 63) << 23 | fraction << 7;
}

static inline void spread(const uint8_t *stored, size_t count, size_t size, uint8_t *samples,
                          size_t step)
{
    for (size_t i = 0; i < count; i++)
        memcpy(samples + i * step * size, stored + i * size, size);
}

static void copy_samples(const uint8_t *stored, size_t count, int size, void *samples, size_t step)
{
    if (step == 1)
        memcpy(samples, stored, count * (size_t)size);
    else if (size == 1)
        spread(stored, count, 1, samples, step);
    else if (size == 2)
        spread(stored, count, 2, samples, step);
    else if (size == 4)
        spread(stored, count, 4, samples, step);
    else
        spread(stored, count, 8, samples, step);
}

void gi_unpack_samples(const uint8_t *stored, int bits, size_t count, enum gi_sample_type type,
                       void *samples, size_t step)
{
    struct gi_sample_traits traits = gi_sample_traits[type];
    if (bits == 8 * traits.bytes) {
        copy_samples(stored, count, traits.bytes, samples, step);
        return;
    }
    uint64_t sign = traits.min < 0 ? (uint64_t)1 << (bits - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = traits.is_float ? widen_float24(stored + 3 * i)
                                         : (load_packed(stored, i, bits) ^ sign) - sign;
        store(samples, i * step, traits.bytes, value);
    }
}

void gi_fill_samples(uint64_t value, size_t count, enum gi_sample_type type, void *samples,
                     size_t step)
{
    int size = gi_sample_traits[type].bytes;
    for (size_t i = 0; i < count; i++)
        store(samples, i * step, size, value);
}

void gi_flip_sign_bits(void *samples, size_t bytes, int bits)
{
    uint8_t *data = samples;
    size_t size = (size_t)bits / 8;
    uint8_t mask[sizeof(words)] = { 0 };
    words flips, v;
    for (size_t at = GI_LITTLE_ENDIAN ? size - 1 : 0; at < sizeof mask; at += size)
        mask[at] = 0x80;
    memcpy(&flips, mask, sizeof flips);
    size_t at = 0;
    for (; at + sizeof v <= bytes; at += sizeof v) {
        memcpy(&v, data + at, sizeof v);
        v ^= flips;
        memcpy(data + at, &v, sizeof v);
    }
    for (; at < bytes; at++)
        data[at] ^= mask[at % sizeof mask];
}
