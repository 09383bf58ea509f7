#include "core/plan/describe.h"

#include <stdio.h>

#include "core/base/memory.h"
#include "core/base/text.h"

static struct gi_buffer_name buffer_name(int buffer)
{
    struct gi_buffer_name name;
    snprintf(name.chars, sizeof name.chars, "%c%.0d", 'A' + buffer % 26, buffer / 26);
    return name;
}

static char *step_names(const struct gi_plan *plan, const struct gi_instruction *instruction)
{
    const struct gi_step *steps = plan->pipeline->steps;
    if (!instruction->fused)
        return gi_copy(steps[plan->graph.nodes[instruction->node].step].name);
    struct gi_text text = { 0 };
    for (int i = 0; i < instruction->fused->program.length; i++) {
        int first = 0, step = instruction->fused->steps[i];
        while (instruction->fused->steps[first] != step)
            first++;
        if (first == i)
            gi_text_printf(&text, "%s%s", i ? "+" : "", steps[step].name);
    }
    return gi_text_take(&text);
}

static bool is_in_place(const struct gi_plan *plan, const struct gi_node *node)
{
    const struct gi_step *step = &plan->pipeline->steps[node->step];
    return node->name && step->result >= 0 && plan->pipeline->symbols[step->result].replaces >= 0;
}

static const char *method_of(const struct gi_plan *plan, const struct gi_node *node)
{
    const struct gi_step *step = &plan->pipeline->steps[node->step];
    for (const struct gi_param *param = step->op->params; param && param->name; param++)
        if (param->type == GI_PARAM_CHOICE && strcmp(param->name, "method") == 0)
            return param->choices[*(const int *)((const char *)step->args + param->offset)];
    return NULL;
}

static struct gi_action describe_instruction(const struct gi_plan *plan,
                                             const struct gi_stage *stage,
                                             const struct gi_instruction *instruction)
{
    struct gi_action action = { .step = step_names(plan, instruction),
                                .kernel = instruction->kind == GI_READ ? "read" : "fetch",
                                .writes = buffer_name(instruction->buffer),
                                .read_count = instruction->in_count };
    if (instruction->kind == GI_KERNEL) {
        action.kernel = instruction->kernel->name;
        action.method = method_of(plan, &plan->graph.nodes[instruction->node]);
        action.in_place = is_in_place(plan, &plan->graph.nodes[instruction->node]);
    }
    if (instruction->kind == GI_WEIGHTS)
        action.kernel = "weights";
    if (instruction->kind == GI_FETCH_NUMBERS)
        action = (struct gi_action){ .step = action.step, .kernel = "statistic" };
    for (int i = 0; i < instruction->in_count; i++)
        action.reads[i] = buffer_name(stage->instructions[instruction->in[i]].buffer);
    return action;
}

struct gi_actions gi_describe_stage(const struct gi_plan *plan, const struct gi_stage *stage)
{
    struct gi_actions actions = { 0 };
    for (int at = 0; at < stage->instruction_count; at++)
        *GI_APPEND(actions.all, actions.count) =
            describe_instruction(plan, stage, &stage->instructions[at]);

    const struct gi_node *node = &plan->graph.nodes[stage->result];
    const char *step = plan->pipeline->steps[stage->sink ? stage->sink->step : node->step].name;
    struct gi_buffer_name last = buffer_name(gi_stage_last(stage)->buffer);
    if (stage->kind == GI_STAGE_FOLD || stage->kind == GI_STAGE_GATHER) {
        bool folds = stage->kind == GI_STAGE_FOLD;
        struct gi_action reduce = { .step = gi_copy(step),
                                    .kernel = node->kernel->name,
                                    .method = method_of(plan, node),
                                    .reads = { folds ? buffer_name(stage->buffer_count) : last,
                                               last },
                                    .read_count = 1 + folds,
                                    .writes = buffer_name(stage->buffer_count + folds),
                                    .in_place = folds,
                                    .swaps = folds };
        *GI_APPEND(actions.all, actions.count) = reduce;
        last = reduce.writes;
    }
    if (stage->kind == GI_STAGE_FRAME_OP) {
        struct gi_action whole = { .step = gi_copy(step),
                                   .kernel = node->frame_op->name,
                                   .reads = { last },
                                   .read_count = 1,
                                   .writes = buffer_name(stage->buffer_count) };
        *GI_APPEND(actions.all, actions.count) = whole;
        last = whole.writes;
    }
    static const char *const endings[] = {
        [GI_STAGE_FRAME_OP] = "keep", [GI_STAGE_MATERIALIZE] = "keep", [GI_STAGE_FOLD] = "keep",
        [GI_STAGE_GATHER] = "keep",   [GI_STAGE_TABLE] = "tabulate",   [GI_STAGE_SAVE] = "write"
    };
    *GI_APPEND(actions.all, actions.count) =
        (struct gi_action){ .step = gi_copy(step),
                            .kernel = stage->kind == GI_STAGE_MEASURE ? node->frame_op->name
                                                                      : endings[stage->kind],
                            .reads = { last },
                            .read_count = gi_stage_last(stage)->kind != GI_FETCH_NUMBERS };
    return actions;
}

void gi_actions_free(struct gi_actions *actions)
{
    for (int i = 0; i < actions->count; i++)
        free(actions->all[i].step);
    free(actions->all);
}

uint64_t gi_plan_band_bytes(const struct gi_plan *plan)
{
    const struct gi_bands *bands = &plan->host_bands;
    uint64_t bytes = 0;
    for (int i = 0; i < bands->stage_count; i++)
        bytes = GI_MAX(bytes, bands->stages[i].bytes);
    return bytes * (uint64_t)bands->workers + bands->frame_bytes * (uint64_t)bands->frame_workers;
}

static uint64_t materialized_by(const struct gi_plan *plan, const struct gi_job *job)
{
    const struct gi_stage *stage = gi_job_stage(plan, job);
    const struct gi_node *node = &plan->graph.nodes[stage->result];
    return gi_stage_materializes(stage)
               ? gi_node_bytes(node) * (uint64_t)gi_node_results(node, job->position)
               : 0;
}

uint64_t gi_plan_materialized_bytes(const struct gi_plan *plan)
{
    const struct gi_jobs *jobs = &plan->jobs;
    int *uses = GI_NEW(int, (size_t)jobs->count);
    uint64_t held = 0, most = 0;
    for (const struct gi_job *job = jobs->all; job < jobs->all + jobs->count; job++) {
        held += materialized_by(plan, job);
        most = GI_MAX(most, held);
        for (int i = 0; i < job->need_count; i++) {
            int need = jobs->needs[job->first_need + (size_t)i];
            if (++uses[need] == jobs->all[need].users)
                held -= materialized_by(plan, &jobs->all[need]);
        }
    }
    free(uses);
    return most;
}
