#include "kernels/median/planned.h"

#include <assert.h>

#include "kernels/ranks.h"

/* While planning, every input and every result of a comparison is a value with its own number.
 * Slots replace those numbers at the end. */
enum { MAX_VALUES = GI_PLANNED_INPUTS + 2 * GI_PLANNED_COMPARISONS };

struct planner {
    struct gi_planned_network *network;
    struct gi_size size;
    int lowest, highest; /* of the wanted ranks */
    int value_count;
    uint16_t lines[GI_PLANNED_INPUTS]; /* each sorted */
};

/* The keys of some of a window's lines, in order, without those that cannot have a wanted rank. */
struct run {
    int pixels;  /* in those lines */
    int skipped; /* keys dropped at the low end */
    int count;
    uint16_t values[GI_PLANNED_AREA];
};

static void compare(struct planner *planner, uint16_t *low, uint16_t *high)
{
    struct gi_planned_network *network = planner->network;
    assert(network->count < GI_PLANNED_COMPARISONS);
    uint16_t lesser = (uint16_t)planner->value_count++, greater = (uint16_t)planner->value_count++;
    network->comparisons[network->count++] = (struct gi_comparison){ *low, *high, lesser, greater };
    *low = lesser;
    *high = greater;
}

/* Batcher's merge of the sorted values before `split` with those from there on. */
static void merge_at(struct planner *planner, uint16_t *values, int split, int count)
{
    int half = 1;
    while (half < GI_MAX(split, count - split))
        half *= 2;
    for (int gap = half; gap > 0 && split > 0 && split < count; gap /= 2)
        for (int i = 0; i + gap < count; i++)
            if (gi_network_compares(half, gap, half - split + i))
                compare(planner, &values[i], &values[i + gap]);
}

/* Sorts values that come in sorted pieces of this length. */
static void merge_pieces(struct planner *planner, uint16_t *values, int pieces, int length)
{
    if (pieces < 2)
        return;
    int first = pieces / 2, split = first * length;
    merge_pieces(planner, values, first, length);
    merge_pieces(planner, values + split, pieces - first, length);
    merge_at(planner, values, split, pieces * length);
}

/* A key's rank in the window is at least its rank in the run, and is raised by at most one for each
 * pixel that is not in the run yet. */
static void drop_unwanted(const struct planner *planner, struct run *run)
{
    int missing = planner->size.width * planner->size.height - run->pixels;
    int first = GI_MAX(planner->lowest - missing - run->skipped, 0);
    run->count = GI_MIN(run->count, planner->highest + 1 - run->skipped) - first;
    run->skipped += first;
    memmove(run->values, run->values + first, (size_t)run->count * sizeof *run->values);
}

static void add_lines(struct planner *planner, struct run *run, int first, int end)
{
    if (first >= end)
        return;
    int width = planner->size.width, pixels = (end - first) * width;
    uint16_t *added = run->values + run->count;
    memcpy(added, &planner->lines[(ptrdiff_t)first * width], (size_t)pixels * sizeof *added);
    merge_pieces(planner, added, end - first, width);
    merge_at(planner, run->values, run->count, run->count + pixels);
    run->count += pixels;
    run->pixels += pixels;
    drop_unwanted(planner, run);
}

/* `run` has the lines `held`, which are among those that all of these windows have. */
static void plan_windows(struct planner *planner, struct gi_span windows, struct run run,
                         struct gi_span held)
{
    int first = windows.first + windows.count - 1, end = windows.first + planner->size.height;
    if (held.count <= 0)
        held = (struct gi_span){ first, 0 };
    add_lines(planner, &run, first, held.first);
    add_lines(planner, &run, held.first + held.count, end);
    if (windows.count == 1) {
        memcpy(&planner->network->results[windows.first][planner->lowest], run.values,
               (size_t)run.count * sizeof *run.values);
        return;
    }
    int half = windows.count / 2;
    held = (struct gi_span){ first, end - first };
    plan_windows(planner, (struct gi_span){ windows.first, half }, run, held);
    plan_windows(planner, (struct gi_span){ windows.first + half, half }, run, held);
}

/* Slot 0 takes the values that nothing needs. */
struct slots {
    uint16_t of_value[MAX_VALUES];
    uint16_t free[GI_PLANNED_SLOTS];
    int free_count, last;
};

static uint16_t slot_to_read(struct slots *slots, uint16_t value)
{
    if (!slots->of_value[value])
        slots->of_value[value] =
            slots->free_count > 0 ? slots->free[--slots->free_count] : (uint16_t)++slots->last;
    assert(slots->last < GI_PLANNED_SLOTS);
    return slots->of_value[value];
}

static uint16_t slot_to_write(struct slots *slots, uint16_t value)
{
    if (slots->of_value[value])
        slots->free[slots->free_count++] = slots->of_value[value];
    return slots->of_value[value];
}

/* Going backwards, a value gets a slot at its last use, and frees it where it is computed.
 * Comparisons that no result depends on are dropped. */
static void assign_slots(const struct planner *planner, int input_count)
{
    struct gi_planned_network *network = planner->network;
    struct slots slots = { 0 };
    for (int window = 0; window < GI_MEDIAN_ROWS; window++)
        for (int rank = planner->lowest; rank <= planner->highest; rank++)
            network->results[window][rank] = slot_to_read(&slots, network->results[window][rank]);
    int first_kept = network->count;
    for (int i = network->count - 1; i >= 0; i--) {
        struct gi_comparison comparison = network->comparisons[i];
        comparison.lesser = slot_to_write(&slots, comparison.lesser);
        comparison.greater = slot_to_write(&slots, comparison.greater);
        if (!comparison.lesser && !comparison.greater)
            continue;
        comparison.first = slot_to_read(&slots, comparison.first);
        comparison.second = slot_to_read(&slots, comparison.second);
        network->comparisons[--first_kept] = comparison;
    }
    network->count -= first_kept;
    memmove(network->comparisons, network->comparisons + first_kept,
            (size_t)network->count * sizeof *network->comparisons);
    memcpy(network->inputs, slots.of_value, (size_t)input_count * sizeof *network->inputs);
}

void gi_plan_network(struct gi_planned_network *network, struct gi_size size, int lowest)
{
    int input_count = (size.height + GI_MEDIAN_ROWS - 1) * size.width;
    struct planner planner = { .network = network,
                               .size = size,
                               .lowest = lowest,
                               .highest = size.width * size.height / 2,
                               .value_count = input_count };
    network->count = 0;
    for (int i = 0; i < input_count; i++)
        planner.lines[i] = (uint16_t)i;
    if (size.width > GI_PRESORTED_WIDTH)
        for (int start = 0; start < input_count; start += size.width)
            merge_pieces(&planner, planner.lines + start, size.width, 1);
    plan_windows(&planner, (struct gi_span){ 0, GI_MEDIAN_ROWS }, (struct run){ 0 },
                 (struct gi_span){ 0, 0 });
    assign_slots(&planner, input_count);
}
