/* gpuimg plan */
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/hints.h"
#include "cli/plan_fields.h"
#include "core/plan/budget.h"
#include "core/plan/describe.h"
#include "core/plan/surroundings.h"
#include "core/run/warnings.h"

enum { OUTPUTS_SHOWN = 10 };

static int count_passes(const struct gi_plan *plan)
{
    int passes = 0;
    for (int i = 0; i < plan->stages.count; i++)
        passes = GI_MAX(passes, plan->stages.all[i].pass + 1);
    return passes;
}

/* The JSON names kernels. The text uses the pipeline's words instead. */
static char *action_label(const struct gi_action *action)
{
    static const struct {
        const char *kernel, *label;
        bool adds_method;
    } labels[] = {
        { "running", "", true },          { "order", "", true },
        { "conclude", "finish ", true },  { "narrow", "to float32", false },
        { "widen", "to float64", false }, { "keep", "materialize", false },
        { "fetch", "reuse", false },      { "rolling", "", true },
    };
    for (size_t i = 0; i < GI_COUNT(labels); i++)
        if (strcmp(action->kernel, labels[i].kernel) == 0)
            return gi_sprintf("%s%s", labels[i].label, labels[i].adds_method ? action->method : "");
    return gi_copy(action->kernel);
}

static void print_action(const struct gi_action *action)
{
    struct gi_text flow = { 0 };
    for (int i = 0; i < action->read_count; i++)
        gi_text_printf(&flow, "%s%s", i ? ", " : "", action->reads[i].chars);
    if (action->writes.chars[0])
        gi_text_printf(&flow, "%s-> %s", action->read_count ? " " : "", action->writes.chars);
    if (action->swaps)
        gi_text_printf(&flow, "  (ping-pong: %s and %s swap after each frame)",
                       action->reads[0].chars, action->writes.chars);
    else if (action->in_place)
        gi_text_printf(&flow, "  (in place: ping-pong)");
    char *step = cli_printable(action->step), *label = action_label(action);
    printf("    %-16s %-12s %s\n", step, label, flow.chars ? flow.chars : "");
    free(label);
    free(step);
    free(flow.chars);
}

static void print_frames(const struct gi_node *node)
{
    printf("%d frame%s of %s%dx%d", node->frame_count, gi_plural((uint64_t)node->frame_count),
           node->frame_count > 1 ? "up to " : "", node->largest.width, node->largest.height);
    if (node->largest.channels > 1)
        printf(" in %d channels", node->largest.channels);
}

static void print_inputs(const struct gi_plan *plan)
{
    printf("inputs: %d file%s\n", plan->inputs.file_count,
           gi_plural((uint64_t)plan->inputs.file_count));
    for (int i = 0; i < plan->pipeline->symbol_count; i++) {
        const struct gi_symbol *symbol = &plan->pipeline->symbols[i];
        const struct gi_step *step = &plan->pipeline->steps[symbol->step];
        const struct gi_load_args *load = step->args;
        if (step->op->role != GI_ROLE_LOAD)
            continue;
        char *name = cli_printable(symbol->name);
        printf("  %s: ", name);
        print_frames(&plan->graph.nodes[plan->graph.symbols[i]]);
        cli_print_line(stdout, ", from ", load->list ? load->list : load->path);
        free(name);
    }
}

static void print_stage(const struct gi_plan *plan, int number)
{
    const struct gi_stage *stage = &plan->stages.all[number];
    printf("  ");
    print_frames(gi_stage_frames(plan, stage));
    int rows = plan->host_bands.stages[number].rows;
    printf(", in CPU bands of %d row%s\n", rows, gi_plural((uint64_t)rows));
    struct gi_actions actions = gi_describe_stage(plan, stage);
    for (int i = 0; i < actions.count; i++)
        print_action(&actions.all[i]);
    gi_actions_free(&actions);
}

static uint64_t spilled_bytes(const struct gi_plan *plan)
{
    uint64_t held = gi_plan_materialized_bytes(plan),
             budget = gi_budget(plan->settings->memory_bytes, GI_BUDGET_FRAMES);
    return held > budget ? held - budget : 0;
}

static const char *type_name(const struct gi_layout *layout)
{
    return layout->format->table ? "table" : gi_sample_traits[layout->type].name;
}

static void print_outputs(const struct gi_plan *plan, int shown)
{
    printf("outputs: %d file%s\n", plan->outputs.count, gi_plural((uint64_t)plan->outputs.count));
    for (int i = 0; i < shown; i++) {
        const struct gi_layout *layout = &plan->outputs.all[i].layout;
        char *path = cli_printable(plan->outputs.all[i].path);
        printf("  %s  %d frame%s, %s\n", path, layout->page_count,
               gi_plural((uint64_t)layout->page_count), type_name(layout));
        free(path);
    }
    if (shown < plan->outputs.count)
        printf("  and %d more; -v lists them\n", plan->outputs.count - shown);
}

static void print_plan(const struct gi_plan *plan, bool verbose)
{
    print_inputs(plan);
    cli_print_fields(&plan->graph, verbose);
    print_outputs(plan, verbose ? plan->outputs.count : GI_MIN(plan->outputs.count, OUTPUTS_SHOWN));
    printf("memory: %s in bands on %d thread%s, %s in materialized frames",
           gi_size_label(gi_plan_band_bytes(plan)).chars, plan->host_bands.workers,
           gi_plural((uint64_t)plan->host_bands.workers),
           gi_size_label(gi_plan_materialized_bytes(plan)).chars);
    if (spilled_bytes(plan) > 0)
        printf(", of which %s or more spills to scratch", gi_size_label(spilled_bytes(plan)).chars);
    printf("; the cap is %s\n", gi_size_label(plan->settings->memory_bytes).chars);
    for (int pass = 0, passes = count_passes(plan); pass < passes; pass++) {
        printf("\npass %d of %d\n", pass + 1, passes);
        for (int i = 0; i < plan->stages.count; i++)
            if (plan->stages.all[i].pass == pass)
                print_stage(plan, i);
    }
}

static void add_action(struct gi_json *json, const struct gi_action *action)
{
    gi_json_object(json, NULL);
    gi_json_string(json, "step", action->step);
    gi_json_string(json, "kernel", action->kernel);
    gi_json_array(json, "reads");
    for (int i = 0; i < action->read_count; i++)
        gi_json_string(json, NULL, action->reads[i].chars);
    gi_json_close(json);
    gi_json_string(json, "writes", action->writes.chars[0] ? action->writes.chars : NULL);
    gi_json_bool(json, "ping_pong", action->in_place);
    gi_json_close(json);
}

static void add_stage(struct gi_json *json, const struct gi_plan *plan, int number)
{
    const struct gi_stage *stage = &plan->stages.all[number];
    const struct gi_node *node = gi_stage_frames(plan, stage);
    gi_json_object(json, NULL);
    gi_json_int(json, "frames", node->frame_count);
    gi_json_int(json, "width", node->largest.width);
    gi_json_int(json, "height", node->largest.height);
    gi_json_int(json, "channels", node->largest.channels);
    gi_json_int(json, "band_rows", plan->host_bands.stages[number].rows);
    gi_json_array(json, "steps");
    struct gi_actions actions = gi_describe_stage(plan, stage);
    for (int i = 0; i < actions.count; i++)
        add_action(json, &actions.all[i]);
    gi_actions_free(&actions);
    gi_json_close(json);
    gi_json_close(json);
}

static void add_outputs(struct gi_json *json, const struct gi_plan *plan)
{
    gi_json_array(json, "outputs");
    for (int i = 0; i < plan->outputs.count; i++) {
        const struct gi_output *output = &plan->outputs.all[i];
        gi_json_object(json, NULL);
        gi_json_string(json, "path", output->path);
        gi_json_string(json, "step", plan->pipeline->steps[output->sink->step].name);
        gi_json_int(json, "frames", output->layout.page_count);
        gi_json_string(json, "type", type_name(&output->layout));
        gi_json_close(json);
    }
    gi_json_close(json);
}

static void print_plan_json(const struct gi_plan *plan, bool verbose)
{
    struct gi_json json = { 0 };
    gi_json_object(&json, NULL);
    gi_json_array(&json, "passes");
    for (int pass = 0, passes = count_passes(plan); pass < passes; pass++) {
        gi_json_object(&json, NULL);
        gi_json_array(&json, "stages");
        for (int i = 0; i < plan->stages.count; i++)
            if (plan->stages.all[i].pass == pass)
                add_stage(&json, plan, i);
        gi_json_close(&json);
        gi_json_close(&json);
    }
    gi_json_close(&json);
    gi_json_int(&json, "threads", plan->host_bands.workers);
    gi_json_object(&json, "memory");
    gi_json_int(&json, "cap_bytes", (int64_t)plan->settings->memory_bytes);
    gi_json_int(&json, "band_bytes", (int64_t)gi_plan_band_bytes(plan));
    gi_json_int(&json, "kept_bytes", (int64_t)gi_plan_materialized_bytes(plan));
    gi_json_int(&json, "spilled_bytes", (int64_t)spilled_bytes(plan));
    gi_json_close(&json);
    add_outputs(&json, plan);
    cli_add_fields(&json, &plan->graph, verbose);
    gi_json_close(&json);
    cli_print_json(&json);
}

int cli_plan(struct cli_options *options)
{
    struct gi_pipeline pipeline;
    struct gi_plan plan = { 0 };
    struct gi_messages warnings = { 0 };
    struct gi_failures failures = { 0 };
    struct gi_error err;
    bool is_sound = cli_read_pipelines(options, &pipeline, &failures);
    bool is_planned =
        is_sound &&
        gi_plan_resolve(&pipeline, &options->settings, &plan, &warnings, &failures, &err) &&
        gi_plan_compile(&plan, &err);
    if (is_sound && !(is_planned && gi_check_strictly(&options->settings, &warnings, &err)))
        gi_failures_add(&failures, NULL, &err);
    if (is_planned)
        gi_warn_of_surroundings(&plan, &warnings);
    cli_print_warnings(&warnings, 0);
    cli_print_failures(&failures);
    if (is_planned)
        cli_print_hints(&plan);
    int status = (int)failures.status;
    if (is_planned && options->json)
        print_plan_json(&plan, options->verbose);
    else if (is_planned)
        print_plan(&plan, options->verbose);
    gi_failures_free(&failures);
    gi_messages_free(&warnings);
    gi_plan_free(&plan);
    gi_pipeline_free(&pipeline);
    return status;
}
