#include "core/resume/fingerprint.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/graph/fields.h"

/* A frame's hash takes in those of the operands' frames that it is made of. They are found by a
 * walk from its node back through the step's nodes, which may group and reindex frames. */
struct visit {
    gi_value value;
    int position;
};

struct mark {
    uint64_t walk; /* the latest that came here, and its position then */
    int position;
    uint64_t is_operand_in; /* the walk that stops here */
    int *reached, reached_count;
    struct gi_fingerprint *group_prints; /* see trace_groups */
};

struct tracing {
    const struct gi_graph *graph;
    const struct gi_fingerprint *files;
    struct gi_fingerprint **symbols; /* by symbol, then by position */
    bool *counts_frames;             /* by step: its pixels depend on the frame's position */
    struct mark *marks;              /* by node */
    uint64_t walk;
    struct visit *pending;
    size_t pending_count, pending_room;
};

static void absorb(struct gi_fingerprint *print, struct gi_fingerprint part)
{
    print->hash = gi_hash_number(print->hash, part.hash);
    print->marked |= part.marked;
}

static void push(struct tracing *tracing, gi_value value, int position)
{
    const struct gi_node *node = &tracing->graph->nodes[value];
    position = node->is_series ? position : 0;
    if (position < 0 || position >= node->frame_count)
        return;
    if (tracing->pending_count == tracing->pending_room)
        tracing->pending =
            gi_resize(tracing->pending, tracing->pending_room = 2 * tracing->pending_room + 64,
                      sizeof *tracing->pending);
    tracing->pending[tracing->pending_count++] = (struct visit){ value, position };
}

/* Last first, so that they are visited in order. */
static void push_inputs(struct tracing *tracing, const struct gi_node *node, int position)
{
    if (node->is_picked) {
        push(tracing, node->picked_from, node->picks ? node->picks[position] : position);
        return;
    }
    for (int i = node->in_count - 1; i >= (node->members != NULL); i--)
        push(tracing, node->in[i], position);
    for (int i = node->members ? node->groups[position].count - 1 : -1; i >= 0; i--)
        push(tracing, node->in[0], node->members[node->groups[position].first + i]);
}

static int first_of_run(const struct gi_node *node, int position)
{
    return node->ranks && node->is_series ? node->members[node->groups[position].first] : position;
}

/* Follows what has been pushed. `skips_singles` leaves out what trace_shared has taken in already.
 */
static void walk(struct tracing *tracing, const struct gi_step *step, bool skips_singles,
                 struct gi_fingerprint *print)
{
    const struct gi_graph *graph = tracing->graph;
    tracing->walk++;
    for (int i = 0; i < step->use_count; i++) {
        struct mark *mark = &tracing->marks[graph->symbols[step->uses[i]]];
        mark->is_operand_in = tracing->walk;
        mark->reached_count = 0;
    }
    while (tracing->pending_count > 0) {
        struct visit visit = tracing->pending[--tracing->pending_count];
        const struct gi_node *node = &graph->nodes[visit.value];
        struct mark *mark = &tracing->marks[visit.value];
        if (mark->walk == tracing->walk && mark->position == visit.position)
            continue;
        mark->walk = tracing->walk;
        mark->position = visit.position;
        if (mark->is_operand_in == tracing->walk) {
            *GI_APPEND(mark->reached, mark->reached_count) = visit.position;
        } else if (!mark->group_prints) {
            if (node->kind == GI_NODE_FIELD)
                print->hash = gi_hash_string(print->hash,
                                             gi_number_label(node->numbers[visit.position]).chars);
            push_inputs(tracing, node, visit.position);
        } else if (node->is_series || !skips_singles) {
            absorb(print, mark->group_prints[first_of_run(node, visit.position)]);
            print->hash = gi_hash_number(print->hash, (uint64_t)gi_node_rank(node, visit.position));
        }
    }
    for (int i = 0; i < step->use_count; i++) {
        const struct mark *mark = &tracing->marks[graph->symbols[step->uses[i]]];
        for (int k = 0; k < mark->reached_count; k++)
            absorb(print, tracing->symbols[step->uses[i]][mark->reached[k]]);
    }
}

static bool takes_whole_groups(const struct gi_node *node)
{
    return node->frame_op &&
           (node->frame_op->use == GI_GROUP_TO_ONE || node->frame_op->use == GI_GROUP_TO_EACH);
}

/* Many frames may depend on one run over a group, so its members are hashed only once. */
static void trace_groups(struct tracing *tracing, gi_value value)
{
    const struct gi_node *node = &tracing->graph->nodes[value];
    struct gi_fingerprint *prints = GI_NEW(struct gi_fingerprint, (size_t)node->frame_count);
    for (int position = 0; position < node->frame_count; position++) {
        if (first_of_run(node, position) != position)
            continue;
        push_inputs(tracing, node, position);
        walk(tracing, &tracing->graph->pipeline->steps[node->step], false, &prints[position]);
    }
    tracing->marks[value].group_prints = prints;
}

/* `path` is not hashed. Other fields follow from the file and from keys that are hashed. */
static uint64_t hash_fields(const struct gi_graph *graph, const struct gi_node *load, int position,
                            uint64_t hash)
{
    for (int i = 0; i < load->fields.count; i++) {
        if (load->fields.all[i].origin != GI_FIELD_IN_PATH)
            continue;
        struct gi_number_label label;
        hash = gi_hash_string(hash, load->fields.all[i].name);
        hash =
            gi_hash_string(hash, gi_field_spelling(gi_field_at(graph, load, position, i), &label));
    }
    return hash;
}

static void trace_symbol(struct tracing *tracing, int symbol)
{
    const struct gi_graph *graph = tracing->graph;
    int number = graph->pipeline->symbols[symbol].step;
    const struct gi_step *step = &graph->pipeline->steps[number];
    const struct gi_node *node = &graph->nodes[graph->symbols[symbol]];
    struct gi_fingerprint *prints = GI_NEW(struct gi_fingerprint, (size_t)node->frame_count);
    for (int position = 0; position < node->frame_count; position++) {
        struct gi_fingerprint *print = &prints[position];
        print->hash = gi_hash_number(step->signature + (uint64_t)(step->result - symbol),
                                     tracing->counts_frames[number] ? (uint64_t)position : 0);
        if (step->op->role == GI_ROLE_LOAD) {
            absorb(print, tracing->files[node->frames[position].file]);
            print->hash = gi_hash_number(print->hash, (uint64_t)node->frames[position].page);
            print->hash = hash_fields(graph, node, position, print->hash);
        } else {
            push(tracing, graph->symbols[symbol], position);
            walk(tracing, step, false, print);
        }
    }
    tracing->symbols[symbol] = prints;
}

/* What all outputs of a step share: its keys, and any result over the whole series, such as a
 * histogram's range. */
static void trace_shared(struct tracing *tracing, gi_value value, struct gi_fingerprint *shared)
{
    const struct gi_node *node = &tracing->graph->nodes[value];
    if (node->is_series)
        return;
    push_inputs(tracing, node, 0);
    walk(tracing, &tracing->graph->pipeline->steps[node->step], true, shared);
}

/* The hashes of a symbol are freed after its last use, unless a step that writes uses it. */
static void trace_steps(struct tracing *tracing, struct gi_fingerprint *shared)
{
    const struct gi_graph *graph = tracing->graph;
    const struct gi_pipeline *pipeline = graph->pipeline;
    int *uses_left = GI_NEW(int, (size_t)pipeline->symbol_count);
    for (const struct gi_step *step = pipeline->steps;
         step < pipeline->steps + pipeline->step_count; step++)
        for (int i = 0; i < step->use_count; i++)
            uses_left[step->uses[i]] += 1 + (gi_step_destination(step) != NULL);
    for (int number = 0, symbol = 0, value = 0; number < pipeline->step_count; number++) {
        const struct gi_step *step = &pipeline->steps[number];
        shared[number].hash = step->signature;
        for (; value < graph->node_count && graph->nodes[value].step <= number; value++) {
            tracing->counts_frames[number] |= gi_node_counts_frames(&graph->nodes[value]);
            if (!takes_whole_groups(&graph->nodes[value]))
                continue;
            trace_shared(tracing, value, &shared[number]);
            trace_groups(tracing, value);
        }
        for (; symbol <= step->result; symbol++)
            trace_symbol(tracing, symbol);
        for (int i = 0; i < step->use_count; i++) {
            if (--uses_left[step->uses[i]] > 0)
                continue;
            free(tracing->symbols[step->uses[i]]);
            tracing->symbols[step->uses[i]] = NULL;
        }
    }
    free(uses_left);
}

static void trace_output(struct tracing *tracing, const struct gi_output *output,
                         struct gi_fingerprint *print)
{
    const struct gi_sink *sink = output->sink;
    for (int page = 0; page < output->layout.page_count; page++) {
        if (sink->range != GI_NO_VALUE)
            push(tracing, sink->range, output->positions[page]);
        push(tracing, sink->value, output->positions[page]);
        walk(tracing, &tracing->graph->pipeline->steps[sink->step], true, print);
        if (output->layout.format->table)
            print->hash = gi_hash_number(print->hash, (uint64_t)output->positions[page]);
    }
}

struct gi_fingerprint *gi_fingerprint_outputs(const struct gi_plan *plan,
                                              const struct gi_fingerprint *files)
{
    const struct gi_pipeline *pipeline = plan->pipeline;
    struct tracing tracing = { .graph = &plan->graph,
                               .files = files,
                               .symbols =
                                   GI_NEW(struct gi_fingerprint *, (size_t)pipeline->symbol_count),
                               .counts_frames = GI_NEW(bool, (size_t)pipeline->step_count),
                               .marks = GI_NEW(struct mark, (size_t)plan->graph.node_count) };
    struct gi_fingerprint *shared = GI_NEW(struct gi_fingerprint, (size_t)pipeline->step_count);
    trace_steps(&tracing, shared);

    struct gi_fingerprint *prints = GI_NEW(struct gi_fingerprint, (size_t)plan->outputs.count);
    for (int i = 0; i < plan->outputs.count; i++) {
        prints[i] = shared[plan->outputs.all[i].sink->step];
        trace_output(&tracing, &plan->outputs.all[i], &prints[i]);
    }
    for (int symbol = 0; symbol < pipeline->symbol_count; symbol++)
        free(tracing.symbols[symbol]);
    for (int value = 0; value < plan->graph.node_count; value++) {
        free(tracing.marks[value].reached);
        free(tracing.marks[value].group_prints);
    }
    free(tracing.symbols);
    free(tracing.counts_frames);
    free(tracing.marks);
    free(tracing.pending);
    free(shared);
    return prints;
}

uint64_t *gi_hash_pipelines(const struct gi_pipeline *pipeline, const bool *omitted)
{
    uint64_t *hashes = GI_NEW(uint64_t, (size_t)pipeline->step_count);
    for (int number = 0; number < pipeline->step_count; number++) {
        const struct gi_step *step = &pipeline->steps[number];
        const struct gi_load_args *load = step->args;
        uint64_t hash = step->signature;
        if (step->op->role == GI_ROLE_LOAD && !(omitted && omitted[number])) {
            hash = gi_hash_string(hash, load->list ? load->list : load->path);
            hash = gi_hash_number(hash, (uint64_t)load->frames.start);
        }
        for (int i = 0; i < step->use_count; i++)
            hash = gi_hash_number(hash, hashes[pipeline->symbols[step->uses[i]].step]);
        hashes[number] = hash;
    }
    return hashes;
}
