#include "core/plan/rolling.h"

#include "core/plan/budget.h"

enum {
    /* As many results as a window has frames read each frame twice. Short windows get more. */
    USUAL_RESULTS = 16,
    USUAL_RESULTS_BYTES = 256 << 20,
    COLUMN_STEP = GI_HOST_ALIGN / sizeof(float),
};

static bool rolls(const struct gi_graph *graph, const struct gi_stage *stage)
{
    return stage->kind == GI_STAGE_GATHER && graph->nodes[stage->result].kernel->rolls;
}

/* The results are stored until they are used, and so are the frames that the stage fetches. */
static uint64_t affordable_results(const struct gi_graph *graph, const struct gi_stage *stage,
                                   uint64_t budget)
{
    const struct gi_node *node = &graph->nodes[stage->result];
    uint64_t fetched = 0;
    for (int at = 0; at < stage->instruction_count; at++) {
        const struct gi_node *in = &graph->nodes[stage->instructions[at].node];
        if (stage->instructions[at].kind == GI_FETCH && in->is_series)
            fetched += gi_node_bytes(in);
    }
    /* If one window's frames alone go to the scratch file, several results still save reads. */
    uint64_t window = GI_MIN(fetched * (uint64_t)node->depth, budget / 2);
    return (budget - window) / GI_MAX(gi_node_bytes(node) + fetched, 1);
}

static struct gi_rolling_size size_stage(const struct gi_graph *graph, const struct gi_stage *stage,
                                         const struct gi_settings *settings, int rolling_stages)
{
    const struct gi_node *node = &graph->nodes[stage->result];
    uint64_t frames = gi_budget(settings->memory_bytes, GI_BUDGET_FRAMES) / 2;
    uint64_t bands = gi_budget(settings->memory_bytes, GI_BUDGET_BANDS) / 2;
    uint64_t depth = (uint64_t)node->depth, width = (uint64_t)GI_MAX(node->largest.width, 1);
    uint64_t pixel = sizeof(float) * (uint64_t)GI_MAX(node->largest.channels, 1);

    uint64_t usual = GI_MIN(USUAL_RESULTS, USUAL_RESULTS_BYTES / GI_MAX(gi_node_bytes(node), 1));
    uint64_t results = GI_MIN(GI_MAX(depth, usual), (uint64_t)node->frame_count);
    results = GI_MIN(results, affordable_results(graph, stage, frames / (uint64_t)rolling_stages));
    /* Each further result takes two rows in every worker: its own, and another frame's. */
    uint64_t rows =
        bands / (uint64_t)settings->threads / GI_ROUND_UP(width * pixel, GI_DEVICE_ALIGN);
    results = GI_MAX(GI_MIN(results, rows > depth ? (rows - depth) / 2 : 0), 1);

    uint64_t columns = GI_MAX(bands / ((depth + 1) * pixel) / COLUMN_STEP, 1) * COLUMN_STEP;
    return (struct gi_rolling_size){ (int)results, (int)GI_MIN(columns, width) };
}

void gi_size_rolling_stages(const struct gi_graph *graph, const struct gi_settings *settings,
                            struct gi_stages *stages)
{
    int count = 0;
    for (int i = 0; i < stages->count; i++)
        count += rolls(graph, &stages->all[i]);
    for (int i = 0; i < stages->count; i++)
        if (rolls(graph, &stages->all[i]))
            stages->all[i].rolling = size_stage(graph, &stages->all[i], settings, count);
}
