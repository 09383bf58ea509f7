#include "core/codec/shuffle.h"

#include "core/codec/byte_vectors.h"

/* Returns how many samples it did. */
GI_INLINE size_t transpose_vectors(const uint8_t *from, size_t count, size_t size, bool to_planes,
                                   uint8_t *to)
{
    size_t at = 0;
    for (; at + VECTOR_BYTES <= count; at += VECTOR_BYTES) {
        bytes16 vectors[sizeof(double)];
        UNROLLED
        for (size_t i = 0; i < size; i++)
            vectors[i] = *(const bytes16 *)(from + (to_planes ? at * size + i * VECTOR_BYTES
                                                              : i * count + at));
        riffle(vectors, size, to_planes ? 4 : __builtin_ctzl(size));
        UNROLLED
        for (size_t i = 0; i < size; i++)
            *(bytes16 *)(to + (to_planes ? i * count + at : at * size + i * VECTOR_BYTES)) =
                vectors[i];
    }
    return at;
}

GI_INLINE void transpose(const uint8_t *from, size_t bytes, size_t size, bool to_planes,
                         uint8_t *to)
{
    size_t count = size > 1 ? bytes / size : 0;
    size_t done = size == 2   ? transpose_vectors(from, count, 2, to_planes, to)
                  : size == 4 ? transpose_vectors(from, count, 4, to_planes, to)
                  : size == 8 ? transpose_vectors(from, count, 8, to_planes, to)
                              : 0;
    for (size_t at = done; at < count; at++)
        for (size_t i = 0; i < size; i++)
            to[to_planes ? i * count + at : at * size + i] =
                from[to_planes ? at * size + i : i * count + at];
    memcpy(to + count * size, from + count * size, bytes - count * size);
}

void gi_shuffle_bytes(const uint8_t *samples, size_t bytes, size_t size, uint8_t *planes)
{
    transpose(samples, bytes, size, true, planes);
}

void gi_unshuffle_bytes(const uint8_t *planes, size_t bytes, size_t size, uint8_t *samples)
{
    transpose(planes, bytes, size, false, samples);
}

/* In each of the 16 byte positions, swaps bit j of vector i with bit i of vector j. */
GI_INLINE void transpose_bits(bytes16 rows[8])
{
    typedef uint64_t words2 __attribute__((vector_size(16)));
    static const uint64_t masks[] = { 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f };
    UNROLLED
    for (int round = 0; round < 3; round++) {
        int step = 1 << round;
        UNROLLED
        for (int i = 0; i < 8; i++) {
            if (i & step)
                continue;
            words2 change = ((words2)rows[i] >> step ^ (words2)rows[i + step]) & masks[round];
            rows[i + step] ^= (bytes16)change;
            rows[i] ^= (bytes16)(change << step);
        }
    }
}

/* From 8 bit planes of `groups` bytes each to one byte plane. */
static void join_bit_planes(const uint8_t *planes, size_t groups, uint8_t *bytes)
{
    size_t at = 0;
    for (; at + VECTOR_BYTES <= groups; at += VECTOR_BYTES) {
        bytes16 rows[8];
        UNROLLED
        for (size_t bit = 0; bit < 8; bit++)
            rows[bit] = *(const bytes16 *)(planes + bit * groups + at);
        transpose_bits(rows);
        riffle(rows, 8, 3);
        memcpy(bytes + 8 * at, rows, sizeof rows);
    }
    for (size_t i = 8 * at; i < 8 * groups; i++) {
        bytes[i] = 0;
        for (size_t bit = 0; bit < 8; bit++)
            bytes[i] |= (uint8_t)((planes[bit * groups + i / 8] >> i % 8 & 1) << bit);
    }
}

void gi_unshuffle_bits(const uint8_t *planes, size_t count, size_t size, uint8_t *spare,
                       uint8_t *samples)
{
    for (size_t i = 0; i < size; i++)
        join_bit_planes(planes + i * count, count / 8, spare + i * count);
    gi_unshuffle_bytes(spare, count * size, size, samples);
}
