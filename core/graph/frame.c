#include "core/graph/frame.h"

#include <inttypes.h>

#include "core/base/memory.h"

static int compare_values(const void *a, const void *b)
{
    return gi_field_compare(*(const struct gi_field_value *)a, *(const struct gi_field_value *)b);
}

static bool is_place(struct gi_field_value value)
{
    return !value.is_text && value.number >= 0 && value.number < 1 << 30 &&
           value.number == floor(value.number);
}

void gi_number_axis(struct gi_source *source, int field, const struct gi_field_value *values)
{
    struct gi_field_value *sorted = GI_NEW(struct gi_field_value, (size_t)source->frame_count);
    size_t count = 0, distinct = 0;
    bool are_places = true;
    for (int i = 0; i < source->frame_count; i++) {
        if (gi_field_is_absent(values[i]))
            continue;
        sorted[count++] = values[i];
        are_places &= is_place(values[i]);
    }
    if (!are_places)
        qsort(sorted, count, sizeof *sorted, compare_values);
    for (size_t i = 0; i < count && !are_places; i++)
        if (distinct == 0 || gi_field_compare(sorted[distinct - 1], sorted[i]) != 0)
            sorted[distinct++] = sorted[i];
    for (int i = 0; i < source->frame_count; i++) {
        const struct gi_field_value *found =
            bsearch(&values[i], sorted, distinct, sizeof *sorted, compare_values);
        *gi_axis(&source->frames[i].axes, "CZT"[field - GI_FIELD_CHANNEL]) =
            found                 ? (int)(found - sorted)
            : is_place(values[i]) ? (int)values[i].number
                                  : -1;
    }
    free(sorted);
    if (source->fields.all[field].origin != GI_FIELD_OWN)
        return;
    if (count > 0)
        source->fields.keys |= gi_field_bit(field);
    else
        source->fields.known &= ~gi_field_bit(field);
}

struct picking {
    int64_t start, stop, step;
};

static int64_t slice_bound(int64_t bound, int64_t count, int64_t step)
{
    if (bound < 0)
        bound += count;
    return step > 0 ? GI_MIN(GI_MAX(bound, 0), count) : GI_MIN(GI_MAX(bound, -1), count - 1);
}

static struct picking resolve(const struct gi_slice *slice, int64_t count)
{
    if (slice->kind == GI_SLICE_ONE) {
        int64_t at = slice->start + (slice->start < 0 ? count : 0);
        return (struct picking){ at, at + (at >= 0 && at < count), 1 };
    }
    struct picking picking = { .step = GI_MIN(GI_MAX(slice->step, -count), count) };
    bool forward = picking.step > 0;
    picking.start = forward ? 0 : count - 1;
    picking.stop = forward ? count : -1;
    if (slice->has_start)
        picking.start = slice_bound(slice->start, count, picking.step);
    if (slice->has_stop)
        picking.stop = slice_bound(slice->stop, count, picking.step);
    return picking;
}

static bool counts_from_the_end(const struct gi_slice *slice)
{
    return slice->step < 0 || (slice->has_start && slice->start < 0) ||
           (slice->has_stop && slice->stop < 0);
}

/* Indices from `gap` on are unknown. Returns the first position at which the slice might pick the
 * wrong frame, or INT64_MAX. */
static int64_t first_doubtful(const struct gi_slice *slice, int64_t gap)
{
    if (counts_from_the_end(slice))
        return 0;
    if (slice->kind == GI_SLICE_ONE)
        return slice->start < gap ? INT64_MAX : gap;
    return slice->has_stop && slice->stop <= gap ? INT64_MAX : gap;
}

bool gi_slice_frames(struct gi_source *source, struct gi_error *err)
{
    const struct gi_slice *slice = &source->args->frames;
    if (slice->kind == GI_SLICE_ALL)
        return true;
    struct gi_frame *all = source->frames;
    int64_t count = source->frame_count, gap = 0;
    while (gap < count && !all[gap].index_unknown)
        gap++;
    int64_t doubtful = gap < count ? first_doubtful(slice, gap) : INT64_MAX;
    bool takes_the_rest = slice->kind == GI_SLICE_RANGE && slice->step == 1 && !slice->has_stop &&
                          slice->start >= 0 && slice->start <= gap;

    struct picking picking = resolve(slice, count);
    source->frames = NULL;
    source->frame_count = 0;
    source->is_series &= slice->kind != GI_SLICE_ONE;
    for (int64_t i = picking.start; picking.step > 0 ? i < picking.stop : i > picking.stop;
         i += picking.step)
        if (i < doubtful || takes_the_rest)
            *GI_APPEND(source->frames, source->frame_count) = all[i];
    if (doubtful < count && !takes_the_rest) /* one failed frame replaces the uncertain ones */
        *GI_APPEND(source->frames, source->frame_count) = all[gap];
    free(all);
    if (source->frame_count > 0)
        return true;
    if (slice->kind == GI_SLICE_ONE)
        return gi_fail(err, GI_BAD_FILE,
                       "there is no frame %" PRId64 ": the last is frame %" PRId64, slice->start,
                       count - 1);
    return gi_fail(err, GI_BAD_FILE, "frames picks none of the %" PRId64 " found", count);
}
