#include "core/plan/bands.h"

#include <math.h>

#include "core/backend/arena.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/graph/frame_ops.h"
#include "core/plan/budget.h"

enum {
    /* A few buffers of this size stay in a core's second-level cache. */
    HOST_BAND_BYTES = 256 << 10,
    /* Enough to make a launch and a transfer worth starting, and little to pin. */
    DEVICE_BAND_BYTES = 4 << 20,

    /* For all the frames of a gathered group together. Less would mean many short reads. */
    GATHERED_BYTES = 64 << 20,
    /* A band this many times its halo recomputes few of its neighbours' rows. */
    HALOS_IN_A_BAND = 8,
    /* The least to fetch from each row of a stored frame: a few cache lines, or a page of the
       scratch file. */
    COLUMNS_FROM_MEMORY = 128,
    COLUMNS_FROM_SCRATCH = 1024,
};

struct sizing {
    const struct gi_graph *graph;
    const struct gi_stage *stage;
    struct gi_band_limits limits;
    struct gi_rows *needs;
};

static int stage_height(const struct sizing *sizing)
{
    return sizing->graph->nodes[gi_stage_last(sizing->stage)->node].largest.height;
}

/* Finds the most rows that a band of this height needs. That is usually in the middle of the frame,
 * but at an end if a long shift moves the middle off the frame. */
static void find_needs(const struct sizing *sizing, int rows)
{
    int spare = stage_height(sizing) - rows, count = sizing->stage->instruction_count;
    struct gi_rows middle = { spare / 2, rows }, ends[] = { { 0, rows }, { spare, rows } };
    struct gi_rows *at_end = GI_NEW(struct gi_rows, (size_t)count);
    gi_stage_needs(sizing->graph, sizing->stage, -1, middle, sizing->needs);
    for (const struct gi_rows *end = ends; end < ends + 2; end++) {
        gi_stage_needs(sizing->graph, sizing->stage, -1, *end, at_end);
        for (int at = 0; at < count; at++)
            if (at_end[at].count > sizing->needs[at].count)
                sizing->needs[at] = at_end[at];
    }
    free(at_end);
}

static uint64_t block_bytes(const struct sizing *sizing, size_t row_bytes, uint64_t rows)
{
    return (sizing->limits.on_device ? gi_device_pitch(row_bytes) : gi_host_pitch(row_bytes)) *
           rows;
}

static uint64_t band_bytes(const struct sizing *sizing, gi_value value, int rows)
{
    const struct gi_node *node = &sizing->graph->nodes[value];
    return block_bytes(sizing, gi_node_row_bytes(node, node->largest.width),
                       (uint64_t)rows * (uint64_t)node->largest.channels);
}

/* Call find_needs first. Reads count in full width, as a reader may give more columns than asked.
 */
static uint64_t instruction_bytes(const struct sizing *sizing,
                                  const struct gi_instruction *instruction, int rows)
{
    const struct gi_node *node = &sizing->graph->nodes[instruction->node];
    if (instruction->kind == GI_READ)
        return band_bytes(sizing, instruction->node, rows);
    int width =
        gi_instruction_columns(sizing->stage, instruction, node->largest, sizing->needs).count;
    return block_bytes(sizing, gi_node_row_bytes(node, width),
                       (uint64_t)rows * (uint64_t)node->largest.channels);
}

static uint64_t kernel_temp_bytes(const struct sizing *sizing, const struct gi_kernel *kernel,
                                  const void *args, struct gi_size in, int rows)
{
    if (!kernel->temp_size)
        return 0;
    struct gi_size size = kernel->temp_size(args, in, rows, sizing->limits.on_device);
    return block_bytes(sizing, (size_t)size.width * sizeof(float), (uint64_t)size.height);
}

static uint64_t temp_bytes(const struct sizing *sizing, const struct gi_instruction *instruction,
                           int rows)
{
    if (instruction->kind != GI_KERNEL)
        return 0;
    const struct gi_node *in =
        &sizing->graph->nodes[sizing->stage->instructions[instruction->in[0]].node];
    return kernel_temp_bytes(sizing, instruction->kernel, instruction->args,
                             gi_shape_size(in->largest), rows);
}

static uint64_t gathered_bytes(const struct sizing *sizing, int rows)
{
    const struct gi_node *node = &sizing->graph->nodes[sizing->stage->result];
    if (sizing->stage->kind != GI_STAGE_GATHER)
        return 0;
    struct gi_rolling_size rolling = sizing->stage->rolling;
    struct gi_size in = { rolling.results ? rolling.columns : node->largest.width,
                          gi_stage_depth(sizing->graph, sizing->stage) };
    uint64_t frame =
        block_bytes(sizing, gi_node_row_bytes(node, in.width),
                    (uint64_t)gi_gathered_rows(rows) * (uint64_t)node->largest.channels);
    /* On a GPU, the results are also downloaded. */
    int results = rolling.results * (1 + sizing->limits.on_device);
    return frame * (uint64_t)(in.height + results) +
           kernel_temp_bytes(sizing, node->kernel, node->args, in, rows);
}

/* The staging memory that a read or fetch needs besides its buffer. */
static uint64_t staging_bytes(const struct sizing *sizing, const struct gi_instruction *instruction,
                              int rows)
{
    const struct gi_source *source = sizing->graph->nodes[instruction->node].source;
    if (instruction->kind == GI_READ)
        return source->reader_bytes +
               source->row_bytes * (uint64_t)rows * (sizing->limits.on_device ? 2 : 1);
    bool staged = instruction->kind == GI_FETCH && sizing->limits.on_device;
    return staged ? instruction_bytes(sizing, instruction, rows) : 0;
}

/* The arena of the stage's frame operation. Frames count even if they may be used where they are
 * stored, since they may be in the scratch file. */
static uint64_t arena_bytes(const struct sizing *sizing)
{
    const struct gi_node *node = &sizing->graph->nodes[sizing->stage->result];
    const struct gi_frame_op *op = node->frame_op;
    struct gi_frame_shapes shapes = gi_frame_op_shapes(sizing->graph, node, -1);
    struct gi_arena arena = gi_arena_counter(
        sizing->limits.on_device, gi_frame_op_holds_frames(op) ? sizing->limits.threads : 1);
    int position = 0;
    while (position < node->frame_count && node->frames[position].failed)
        position++;
    if (position == node->frame_count) /* the shapes mean nothing, and no job will run */
        return 0;
    for (int i = 0; i < node->in_count && !op->streams; i++)
        if (sizing->graph->nodes[node->in[i]].kind != GI_NODE_MEASURE)
            gi_arena_images(&arena, shapes.in[i], shapes.depth[i], NULL);
    if (!op->columns)
        gi_arena_images(&arena, node->largest, op->use == GI_GROUP_TO_EACH ? node->depth : 1, NULL);
    void *work = gi_alloc(1, GI_MAX(op->work_size, 1));
    if (op->prepare)
        op->prepare(node->args, &shapes, &arena.scratch, work);
    free(work);
    return gi_arena_bytes(&arena);
}

/* What the sink holds: two totals, or packed rows and their compressed form; on a GPU, also their
 * download. */
static uint64_t sink_bytes(const struct sizing *sizing, int rows)
{
    const struct gi_stage *stage = sizing->stage;
    const struct gi_frame_op *op = gi_stage_frame_op(sizing->graph, stage);
    if (op && !gi_frame_op_holds_frames(op))
        return arena_bytes(sizing);
    uint64_t copies = sizing->limits.on_device, encoder_bytes = 0;
    if (stage->kind == GI_STAGE_FOLD || stage->kind == GI_STAGE_GATHER)
        copies += 2;
    if (stage->kind == GI_STAGE_SAVE) {
        const struct gi_save_args *args = sizing->graph->pipeline->steps[stage->sink->step].args;
        copies = 2 * copies + (args->compression == GI_UNCOMPRESSED ? 1 : 2);
        copies *= args->type == GI_FLOAT64 || args->has_same_type ? 2 : 1;
        struct gi_layout layout = gi_save_layout(args);
        layout.page_count = 1;
        layout.shapes = &sizing->graph->nodes[stage->result].largest;
        if (layout.format->encoder && layout.format->encoder->thread_bytes)
            encoder_bytes = layout.format->encoder->thread_bytes(&layout);
    }
    return copies * band_bytes(sizing, stage->result, rows) + gathered_bytes(sizing, rows) +
           encoder_bytes;
}

/* UINT64_MAX if a plane would be too tall for the device. */
static uint64_t worker_bytes(const struct sizing *sizing, int rows)
{
    const struct gi_stage *stage = sizing->stage;
    uint64_t *buffers = GI_NEW(uint64_t, (size_t)stage->buffer_count + 1);
    uint64_t total = sink_bytes(sizing, rows), temp = 0;
    bool too_tall = false;
    find_needs(sizing, rows);
    for (int at = 0; at < stage->instruction_count; at++) {
        const struct gi_instruction *instruction = &stage->instructions[at];
        if (instruction->kind == GI_FETCH_NUMBERS)
            continue;
        int held = sizing->needs[at].count;
        uint64_t own = instruction_bytes(sizing, instruction, held),
                 own_temp = temp_bytes(sizing, instruction, held);
        buffers[instruction->buffer] = GI_MAX(buffers[instruction->buffer], own);
        temp = GI_MAX(temp, own_temp);
        total += staging_bytes(sizing, instruction, held);
        too_tall |= held > sizing->limits.max_rows && !gi_holds_columns(stage, instruction);
    }
    for (int i = 0; i < stage->buffer_count; i++)
        total += buffers[i];
    free(buffers);
    return too_tall ? UINT64_MAX : total + temp;
}

static int find_halo(const struct sizing *sizing)
{
    int halo = 0;
    find_needs(sizing, 1);
    for (int at = 0; at < sizing->stage->instruction_count; at++) {
        const struct gi_instruction *instruction = &sizing->stage->instructions[at];
        int rows = (int)ceil(sizing->needs[at].count / fmax(instruction->scale, 1));
        if (!gi_holds_columns(sizing->stage, instruction))
            halo = GI_MAX(halo, rows - 1);
    }
    return halo;
}

/* The band height at which fetching columns is efficient, or 1 if the stage fetches none. */
static int rows_across(const struct sizing *sizing, int columns_from_scratch)
{
    const struct gi_stage *stage = sizing->stage;
    double rows = 1;
    for (const struct gi_instruction *instruction = stage->instructions;
         instruction <= gi_stage_last(stage); instruction++) {
        if (!gi_holds_columns(stage, instruction))
            continue;
        bool may_spill = gi_node_bytes(&sizing->graph->nodes[instruction->node]) >
                         gi_budget(sizing->limits.memory_bytes, GI_BUDGET_FRAMES) / 2;
        int columns = may_spill ? columns_from_scratch : COLUMNS_FROM_MEMORY;
        rows = fmax(rows, columns / fmax(stage->instructions[instruction->cropped_by].scale, 1));
    }
    return (int)rows;
}

static int ideal_rows(const struct sizing *sizing, int halo)
{
    uint64_t row_bytes = 1;
    for (int at = 0; at < sizing->stage->instruction_count; at++) {
        const struct gi_instruction *instruction = &sizing->stage->instructions[at];
        uint64_t own =
            (uint64_t)((double)band_bytes(sizing, instruction->node, 1) * instruction->scale);
        row_bytes = GI_MAX(row_bytes, own);
    }
    uint64_t wanted = sizing->limits.on_device ? DEVICE_BAND_BYTES : HOST_BAND_BYTES;
    if (sizing->stage->kind == GI_STAGE_GATHER)
        wanted = GI_MIN(wanted, GI_DIV_UP((uint64_t)GATHERED_BYTES,
                                          (uint64_t)gi_stage_depth(sizing->graph, sizing->stage)));
    int rows = GI_MAX((int)GI_DIV_UP(wanted, row_bytes), HALOS_IN_A_BAND * halo);
    int across = rows_across(sizing, COLUMNS_FROM_SCRATCH);
    int height = stage_height(sizing);
    rows = GI_MIN(GI_MAX(rows, across), height);
    /* On a GPU, bands of equal height need less pinned memory. */
    return sizing->limits.on_device ? GI_DIV_UP(height, GI_DIV_UP(height, rows)) : rows;
}

/* The tallest band up to `most` rows that fits; 1 if none does. */
static int fitting_rows(const struct sizing *sizing, int most, uint64_t budget)
{
    if (worker_bytes(sizing, most) <= budget)
        return most;
    int fits = 1;
    while (most - fits > 1) {
        int middle = fits + (most - fits) / 2;
        *(worker_bytes(sizing, middle) <= budget ? &fits : &most) = middle;
    }
    return fits;
}

static void size_stage(const struct sizing *sizing, uint64_t budget, struct gi_stage_bands *bands)
{
    bands->rows = fitting_rows(sizing, ideal_rows(sizing, bands->halo), budget);
    bands->bytes = worker_bytes(sizing, bands->rows);
    bands->instruction_rows = GI_NEW(int, (size_t)sizing->stage->instruction_count);
    for (int at = 0; at < sizing->stage->instruction_count; at++)
        bands->instruction_rows[at] = sizing->needs[at].count;
}

static bool refuse(const struct sizing *sizing, uint64_t bytes, struct gi_bands *bands,
                   struct gi_error *err)
{
    bands->wanted_cap = bytes == UINT64_MAX ? 0 : gi_cap_for(bytes, GI_BUDGET_BANDS);
    const struct gi_pipeline *pipeline = sizing->graph->pipeline;
    if (bytes == UINT64_MAX)
        gi_error_set(err, GI_BAD_DEVICE, "one band needs more rows than the GPU's textures hold");
    else
        gi_error_set(err, GI_BAD_DEVICE, "%s of memory is too little: it needs --memory %s",
                     gi_size_label(sizing->limits.typed_bytes ? sizing->limits.typed_bytes
                                                              : sizing->limits.memory_bytes)
                         .chars,
                     gi_size_label(bands->wanted_cap).chars);
    const struct gi_node *node = &sizing->graph->nodes[sizing->stage->result];
    return gi_step_blame(pipeline, &pipeline->steps[node->step], NULL, err);
}

/* Sets aside memory for as many workers with whole frames as leave a quarter of it to the bands,
 * and at least one. `least` is what the bands cannot do without. */
static bool admit_frame_workers(struct sizing *sizing, const struct gi_stages *stages,
                                uint64_t least, uint64_t *budget, struct gi_bands *bands,
                                struct gi_error *err)
{
    const struct gi_stage *neediest = sizing->stage;
    for (sizing->stage = stages->all; sizing->stage < stages->all + stages->count;
         sizing->stage++) {
        uint64_t bytes =
            gi_stage_holds_frames(sizing->graph, sizing->stage) ? arena_bytes(sizing) : 0;
        if (bytes > bands->frame_bytes) {
            bands->frame_bytes = bytes;
            neediest = sizing->stage;
        }
    }
    sizing->stage = neediest;
    if (least == UINT64_MAX || least + bands->frame_bytes > *budget)
        return refuse(sizing, least == UINT64_MAX ? least : least + bands->frame_bytes, bands, err);
    uint64_t affordable = (*budget - GI_MAX(*budget / 4, least)) / GI_MAX(bands->frame_bytes, 1);
    bands->frame_workers = (int)GI_MAX(GI_MIN(affordable, (uint64_t)bands->workers), 1);
    *budget -= bands->frame_bytes * (uint64_t)bands->frame_workers;
    return true;
}

/* Fewer workers are better than bands that are mostly halo, or only a few columns. `budget` is left
 * with what their bands may take. */
static bool count_workers(struct sizing *sizing, const struct gi_stages *stages, uint64_t *budget,
                          struct gi_bands *bands, struct gi_error *err)
{
    uint64_t least = 0, fair = 1;
    const struct gi_stage *neediest = stages->all;
    bands->workers = sizing->limits.threads;
    for (int i = 0; i < stages->count; i++) {
        sizing->stage = &stages->all[i];
        int halo = bands->stages[i].halo = find_halo(sizing);
        int across = rows_across(sizing, COLUMNS_FROM_MEMORY);
        uint64_t one_row = worker_bytes(sizing, 1);
        uint64_t fair_rows =
            worker_bytes(sizing, GI_MIN(GI_MAX(halo, across), stage_height(sizing)));
        fair = GI_MAX(fair, fair_rows);
        if (one_row > least) {
            least = one_row;
            neediest = sizing->stage;
        }
    }
    sizing->stage = neediest;
    if (!admit_frame_workers(sizing, stages, least, budget, bands, err))
        return false;
    bands->workers = (int)GI_MAX(GI_MIN((uint64_t)bands->workers, *budget / fair), 1);
    bands->frame_workers = GI_MIN(bands->frame_workers, bands->workers);
    return true;
}

bool gi_bands_choose(const struct gi_graph *graph, const struct gi_stages *stages,
                     struct gi_band_limits limits, struct gi_bands *bands, struct gi_error *err)
{
    int most_instructions = 1;
    for (int i = 0; i < stages->count; i++)
        most_instructions = GI_MAX(most_instructions, stages->all[i].instruction_count);
    struct sizing sizing = { graph, NULL, limits,
                             GI_NEW(struct gi_rows, (size_t)most_instructions) };
    *bands = (struct gi_bands){ .stages = GI_NEW(struct gi_stage_bands, (size_t)stages->count),
                                .stage_count = stages->count };
    uint64_t budget = gi_budget(limits.memory_bytes, GI_BUDGET_BANDS);
    bool ok = count_workers(&sizing, stages, &budget, bands, err);
    budget /= (uint64_t)bands->workers;
    for (int i = 0; i < stages->count && ok; i++) {
        sizing.stage = &stages->all[i];
        size_stage(&sizing, budget, &bands->stages[i]);
        bands->bytes += bands->stages[i].bytes;
    }
    bands->keep_buffers = bands->bytes <= budget;
    free(sizing.needs);
    return ok;
}

void gi_bands_free(struct gi_bands *bands)
{
    for (int i = 0; i < bands->stage_count; i++)
        free(bands->stages[i].instruction_rows);
    free(bands->stages);
    *bands = (struct gi_bands){ 0 };
}
