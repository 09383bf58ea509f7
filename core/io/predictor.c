#include "core/io/predictor.h"

#include "core/io/unpack.h"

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

/* The inverse, in place. One channel is the usual case, and its sum can stay in a register. */
#define DEFINE_SUM(name, type)                                    \
    static void name(void *row, size_t count, size_t step)        \
    {                                                             \
        type *values = row, sum = 0;                              \
        if (step == 1)                                            \
            for (size_t i = 0; i < count; i++)                    \
                values[i] = sum = (type)(sum + values[i]);        \
        else                                                      \
            for (size_t i = step; i < count; i++)                 \
                values[i] = (type)(values[i] + values[i - step]); \
    }
DEFINE_SUM(sum_8, uint8_t)
DEFINE_SUM(sum_16, uint16_t)
DEFINE_SUM(sum_32, uint32_t)
DEFINE_SUM(sum_64, uint64_t)

/* Where in a sample the byte of a plane lies. */
static size_t byte_of_plane(size_t plane, size_t size)
{
    return GI_LITTLE_ENDIAN ? size - 1 - plane : plane;
}

void gi_predictor_apply(struct gi_predictor predictor, const uint8_t *row, uint8_t *spare,
                        uint8_t *result)
{
    size_t size = predictor.sample_bytes, count = predictor.count, step = predictor.channels;
    if (predictor.by_bytes) {
        for (size_t plane = 0; plane < size; plane++)
            for (size_t i = 0; i < count; i++)
                spare[plane * count + i] = row[i * size + byte_of_plane(plane, size)];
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
        memcpy(spare, row, count * size);
        sum_8(spare, count * size, step);
        for (size_t plane = 0; plane < size; plane++)
            for (size_t i = 0; i < count; i++)
                row[i * size + byte_of_plane(plane, size)] = spare[plane * count + i];
    } else if (size <= 2) {
        (size == 1 ? sum_8 : sum_16)(row, count, step);
    } else {
        (size == 4 ? sum_32 : sum_64)(row, count, step);
    }
}
