#include "core/resume/fingerprint.h"

#include "core/base/hash.h"
#include "core/base/memory.h"

struct tracing {
    const struct gi_plan *plan;
    const struct gi_fingerprint *files;
    struct gi_fingerprint **images;    /* by image, then by position */
    bool *counts_frames;               /* by step: its pixels depend on the frame's position */
    const struct gi_node **reductions; /* by step: the node that combines its frames, if any */
};

static void absorb(struct gi_fingerprint *print, struct gi_fingerprint part)
{
    print->hash = gi_hash_number(print->hash, part.hash);
    print->marked |= part.marked;
}

static const struct gi_node *node_of(const struct tracing *tracing, int image)
{
    return &tracing->plan->graph.nodes[tracing->plan->graph.images[image]];
}

static void absorb_operand(const struct tracing *tracing, const struct gi_node *reduction,
                           int position, int image, struct gi_fingerprint *print)
{
    const struct gi_node *operand = node_of(tracing, image);
    if (!operand->is_series) {
        absorb(print, tracing->images[image][0]);
    } else if (reduction) {
        struct gi_group group = reduction->groups[position];
        for (int i = 0; i < group.count; i++)
            absorb(print, tracing->images[image][reduction->members[group.first + i]]);
    } else if (position < operand->frame_count) {
        absorb(print, tracing->images[image][position]);
    }
}

static void trace_image(struct tracing *tracing, int image)
{
    int number = tracing->plan->pipeline->images[image].step;
    const struct gi_step *step = &tracing->plan->pipeline->steps[number];
    const struct gi_node *node = node_of(tracing, image);
    struct gi_fingerprint *prints = GI_NEW(struct gi_fingerprint, (size_t)node->frame_count);
    for (int position = 0; position < node->frame_count; position++) {
        struct gi_fingerprint *print = &prints[position];
        print->hash = gi_hash_number(step->signature + (uint64_t)(step->result - image),
                                     tracing->counts_frames[number] ? (uint64_t)position : 0);
        if (step->op->role == GI_ROLE_LOAD) {
            absorb(print, tracing->files[node->frames[position].file]);
            print->hash = gi_hash_number(print->hash, (uint64_t)node->frames[position].page);
        }
        for (int i = 0; i < step->use_count; i++)
            absorb_operand(tracing, tracing->reductions[number], position, step->uses[i], print);
    }
    tracing->images[image] = prints;
}

/* The hashes of an image are freed after its last use, unless a step saves it. */
static void trace_steps(struct tracing *tracing)
{
    const struct gi_pipeline *pipeline = tracing->plan->pipeline;
    int *uses_left = GI_NEW(int, (size_t)pipeline->image_count);
    for (int number = 0; number < pipeline->step_count; number++)
        for (int i = 0; i < pipeline->steps[number].use_count; i++)
            uses_left[pipeline->steps[number].uses[i]]++;
    for (int image = 0; image < pipeline->image_count; image++) {
        const struct gi_step *step = &pipeline->steps[pipeline->images[image].step];
        trace_image(tracing, image);
        for (int i = 0; i < step->use_count && image == step->result; i++)
            if (--uses_left[step->uses[i]] == 0) {
                free(tracing->images[step->uses[i]]);
                tracing->images[step->uses[i]] = NULL;
            }
    }
    free(uses_left);
}

struct gi_fingerprint *gi_fingerprint_outputs(const struct gi_plan *plan,
                                              const struct gi_fingerprint *files)
{
    const struct gi_pipeline *pipeline = plan->pipeline;
    struct tracing tracing = { plan, files,
                               GI_NEW(struct gi_fingerprint *, (size_t)pipeline->image_count),
                               GI_NEW(bool, (size_t)pipeline->step_count),
                               GI_NEW(const struct gi_node *, (size_t)pipeline->step_count) };
    for (const struct gi_node *node = plan->graph.nodes;
         node < plan->graph.nodes + plan->graph.node_count; node++) {
        tracing.counts_frames[node->step] |= gi_node_counts_frames(node);
        if (node->members)
            tracing.reductions[node->step] = node;
    }
    trace_steps(&tracing);

    struct gi_fingerprint *prints = GI_NEW(struct gi_fingerprint, (size_t)plan->outputs.count);
    for (int i = 0; i < plan->outputs.count; i++) {
        const struct gi_output *output = &plan->outputs.all[i];
        const struct gi_step *step = &pipeline->steps[output->sink->step];
        prints[i].hash = step->signature;
        if (tracing.reductions[output->sink->step]) /* a histogram's range */
            absorb_operand(&tracing, tracing.reductions[output->sink->step], 0, step->in[0].image,
                           &prints[i]);
        for (int page = 0; page < output->layout.page_count; page++) {
            absorb(&prints[i], tracing.images[step->in[0].image][output->positions[page]]);
            if (step->op->role == GI_ROLE_TABLE)
                prints[i].hash = gi_hash_number(prints[i].hash, (uint64_t)output->positions[page]);
        }
    }
    for (int image = 0; image < pipeline->image_count; image++)
        free(tracing.images[image]);
    free(tracing.images);
    free(tracing.counts_frames);
    free(tracing.reductions);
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
            hash = gi_hash_number(hash, hashes[pipeline->images[step->uses[i]].step]);
        hashes[number] = hash;
    }
    return hashes;
}
