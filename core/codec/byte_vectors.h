/* Transposes of bytes, for predictors and shuffles. */
#ifndef GI_CORE_CODEC_BYTE_VECTORS_H
#define GI_CORE_CODEC_BYTE_VECTORS_H

#include "kernels/simd.h"

/* Sixteen bytes, which every vector instruction set can shift and interleave. */
typedef uint8_t bytes16 __attribute__((vector_size(16), aligned(1), may_alias));
enum { VECTOR_BYTES = sizeof(bytes16) };

#define UNROLLED _Pragma("GCC unroll 8")
#define ZIP(a, b, n)                                                                            \
    __builtin_shufflevector(a, b, (n), (n) + 16, (n) + 1, (n) + 17, (n) + 2, (n) + 18, (n) + 3, \
                            (n) + 19, (n) + 4, (n) + 20, (n) + 5, (n) + 21, (n) + 6, (n) + 22,  \
                            (n) + 7, (n) + 23)

/* Each round interleaves the two halves of `size` vectors, which rotates the bits of every byte's
 * index by one. So log2(size) rounds make 16 samples of their planes, and four undo that. */
GI_INLINE void riffle(bytes16 *vectors, size_t size, int rounds)
{
    UNROLLED
    for (int round = 0; round < rounds; round++) {
        bytes16 before[sizeof(double)];
        UNROLLED
        for (size_t i = 0; i < size; i++)
            before[i] = vectors[i];
        UNROLLED
        for (size_t i = 0; i < size / 2; i++) {
            vectors[2 * i] = ZIP(before[i], before[i + size / 2], 0);
            vectors[2 * i + 1] = ZIP(before[i], before[i + size / 2], 8);
        }
    }
}

#endif
