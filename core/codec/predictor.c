#include "core/codec/predictor.h"

#include "core/codec/byte_vectors.h"
#include "core/codec/stored_samples.h"

/* to[i] = from[i] - from[i - step], wrapping, and from[i] for the first pixel. */
#define DEFINE_DIFFERENCE(name, type)                                                            \
    static void name(const void *row, size_t count, size_t step, void *result)                   \
    {                                                                                            \
        typedef type lanes __attribute__((vector_size(16), aligned(1), may_alias));              \
        const size_t width = sizeof(lanes) / sizeof(type);                                       \
        const type *from = row;                                                                  \
        type *to = result;                                                                       \
        size_t i = step;                                                                         \
        memcpy(to, from, step * sizeof(type));                                                   \
        for (; i + width <= count; i += width)                                                   \
            *(lanes *)(to + i) = *(const lanes *)(from + i) - *(const lanes *)(from + i - step); \
        for (; i < count; i++)                                                                   \
            to[i] = (type)(from[i] - from[i - step]);                                            \
    }
DEFINE_DIFFERENCE(difference_8, uint8_t)
DEFINE_DIFFERENCE(difference_16, uint16_t)
DEFINE_DIFFERENCE(difference_32, uint32_t)
DEFINE_DIFFERENCE(difference_64, uint64_t)

#define SHIFT_UP(v, n)                                                                            \
    __builtin_shufflevector((bytes16){ 0 }, (bytes16)(v), 16 - (n), 17 - (n), 18 - (n), 19 - (n), \
                            20 - (n), 21 - (n), 22 - (n), 23 - (n), 24 - (n), 25 - (n), 26 - (n), \
                            27 - (n), 28 - (n), 29 - (n), 30 - (n), 31 - (n))

/* The inverse, which may work in place. One channel is the usual case: its vectors are summed by
 * doubling, so that only one addition for each waits on the vector before. */
#define DEFINE_SUM(name, type)                                                      \
    static void name(const void *row, size_t count, size_t step, void *result)      \
    {                                                                               \
        typedef type lanes __attribute__((vector_size(16), aligned(1), may_alias)); \
        const size_t width = sizeof(lanes) / sizeof(type);                          \
        const type *from = row;                                                     \
        type *to = result, sum = from[0];                                           \
        size_t i = step;                                                            \
        memmove(to, from, step * sizeof(type));                                     \
        for (; step == 1 && i + width <= count; i += width) {                       \
            lanes v = *(const lanes *)(from + i);                                   \
            if (width > 8)                                                          \
                v += (lanes)SHIFT_UP(v, 1);                                         \
            if (width > 4)                                                          \
                v += (lanes)SHIFT_UP(v, 2);                                         \
            if (width > 2)                                                          \
                v += (lanes)SHIFT_UP(v, 4);                                         \
            v += (lanes)SHIFT_UP(v, 8);                                             \
            *(lanes *)(to + i) = v + sum;                                           \
            sum = (type)(sum + v[width - 1]);                                       \
        }                                                                           \
        for (; i < count; i++)                                                      \
            to[i] = (type)(from[i] + to[i - step]);                                 \
    }
DEFINE_SUM(sum_8, uint8_t)
DEFINE_SUM(sum_16, uint16_t)
DEFINE_SUM(sum_32, uint32_t)
DEFINE_SUM(sum_64, uint64_t)

/* Where byte `byte` of sample `i` lies: among the planes, or in a row of samples. */
GI_INLINE size_t place(bool in_planes, size_t i, size_t byte, size_t count, size_t size)
{
    return in_planes ? (GI_LITTLE_ENDIAN ? size - 1 - byte : byte) * count + i : i * size + byte;
}

/* The same for one of the vectors that hold 16 samples from `i` on. */
GI_INLINE size_t vector_place(bool in_planes, size_t i, size_t vector, size_t count, size_t size)
{
    return place(in_planes, i, in_planes ? vector : vector * VECTOR_BYTES, count, size);
}

GI_INLINE void regroup_sized(bool to_planes, const uint8_t *from, size_t count, size_t size,
                             uint8_t *to)
{
    size_t i = 0;
    for (; size != 3 && i + VECTOR_BYTES <= count; i += VECTOR_BYTES) {
        bytes16 vectors[sizeof(double)];
        UNROLLED
        for (size_t k = 0; k < size; k++)
            vectors[k] = *(const bytes16 *)(from + vector_place(!to_planes, i, k, count, size));
        riffle(vectors, size, __builtin_ctzl(to_planes ? VECTOR_BYTES : size));
        UNROLLED
        for (size_t k = 0; k < size; k++)
            *(bytes16 *)(to + vector_place(to_planes, i, k, count, size)) = vectors[k];
    }
    for (; i < count; i++)
        for (size_t k = 0; k < size; k++)
            to[place(to_planes, i, k, count, size)] = from[place(!to_planes, i, k, count, size)];
}

/* From samples to their byte planes, or back. */
GI_INLINE void regroup(bool to_planes, const uint8_t *from, size_t count, size_t size, uint8_t *to)
{
    if (size == 2)
        regroup_sized(to_planes, from, count, 2, to);
    else if (size == 3)
        regroup_sized(to_planes, from, count, 3, to);
    else if (size == 4)
        regroup_sized(to_planes, from, count, 4, to);
    else
        regroup_sized(to_planes, from, count, 8, to);
}

void gi_predictor_apply(struct gi_predictor predictor, const uint8_t *row, uint8_t *spare,
                        uint8_t *result)
{
    size_t size = predictor.sample_bytes, count = predictor.count, step = predictor.channels;
    if (predictor.by_bytes) {
        regroup(true, row, count, size, spare);
        difference_8(spare, count * size, step, result);
    } else if (size <= 2) {
        (size == 1 ? difference_8 : difference_16)(row, count, step, result);
    } else {
        (size == 4 ? difference_32 : difference_64)(row, count, step, result);
    }
}

void gi_predictor_undo(struct gi_predictor predictor, uint8_t *row, uint8_t *spare)
{
    size_t size = predictor.sample_bytes, count = predictor.count, step = predictor.channels;
    if (predictor.by_bytes) {
        sum_8(row, count * size, step, spare);
        regroup(false, spare, count, size, row);
    } else if (size <= 2) {
        (size == 1 ? sum_8 : sum_16)(row, count, step, row);
    } else {
        (size == 4 ? sum_32 : sum_64)(row, count, step, row);
    }
}
