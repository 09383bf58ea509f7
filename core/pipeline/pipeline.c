#include "core/pipeline/pipeline.h"

#include <stdlib.h>
#include <strings.h>

#include "core/base/spelling.h"
#include "core/pipeline/faults.h"
#include "core/pipeline/names.h"
#include "core/pipeline/values.h"

const struct gi_param gi_pairing_params[] = {
    { .name = "match",
      .type = GI_PARAM_NAMES,
      .offset = offsetof(struct gi_pairing_keys, match),
      .choices = (const char *const[]){ "position", NULL },
      .names_fields = true,
      .not_hashed = true,
      .help = "pair series by just these fields, or by position; by default, by their keys" },
    { .name = "unmatched",
      .type = GI_PARAM_CHOICE,
      .offset = offsetof(struct gi_pairing_keys, skips_unmatched),
      .choices = (const char *const[]){ "error", "skip", NULL },
      .default_value = "error",
      .not_hashed = true,
      .help = "what becomes of a frame that has no partner" },
    { 0 },
};

bool gi_op_pairs(const struct gi_op *op)
{
    for (const struct gi_param *param = op->params; param && param->name; param++)
        if (param->type == GI_PARAM_IMAGE || param->type == GI_PARAM_IMAGES ||
            param->type == GI_PARAM_FORMULA)
            return true;
    return op->max_inputs > 1;
}

const struct gi_op *gi_op_find(const char *name, struct gi_error *err)
{
    struct gi_speller speller = { .typed = name };
    for (const struct gi_op *const *op = gi_ops; *op; op++)
        if (strcasecmp((*op)->name, name) == 0)
            return *op;
    for (const struct gi_op *const *op = gi_ops; *op; op++)
        gi_speller_offer(&speller, (*op)->name);
    gi_error_set(err, GI_BAD_USAGE, "unknown op '" GI_TYPED "'%s", name,
                 speller.nearest[0] ? gi_speller_hint(&speller).chars : "; gpuimg ops lists them");
    return NULL;
}

int gi_step_line(const struct gi_step *step, const char *key)
{
    for (int i = 0; key && i < step->key_count; i++)
        if (strcmp(step->key_lines[i].key, key) == 0)
            return step->key_lines[i].line;
    return step->line;
}

static void free_step(struct gi_step *step)
{
    if (step->op)
        for (const struct gi_param *param = step->op->params; param && param->name; param++)
            gi_value_free(param, step->args);
    gi_names_free(&step->pairing.match);
    free(step->name);
    free(step->args);
    free(step->in);
    free(step->uses);
    free(step->key_lines);
}

void gi_pipeline_free(struct gi_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->step_count; i++)
        free_step(&pipeline->steps[i]);
    for (int i = 0; i < pipeline->symbol_count; i++)
        free(pipeline->symbols[i].name);
    for (int i = 0; i < pipeline->place_count; i++)
        free(pipeline->places[i]);
    free(pipeline->places);
    free(pipeline->steps);
    free(pipeline->symbols);
    gi_messages_free(&pipeline->warnings);
    free(pipeline->source);
    free(pipeline->folder);
    *pipeline = (struct gi_pipeline){ 0 };
}

bool gi_step_blame(const struct gi_pipeline *pipeline, const struct gi_step *step, const char *key,
                   struct gi_error *err)
{
    char *place = gi_place_label(pipeline->source, pipeline->places, gi_step_line(step, key));
    gi_error_prefix(err, "%s: [" GI_TYPED "]", place, step->name);
    free(place);
    return false;
}

const struct gi_destination *gi_step_destination(const struct gi_step *step)
{
    if (step->op->role == GI_ROLE_SAVE)
        return step->args;
    for (const struct gi_param *param = step->op->params; param && param->name; param++) {
        const struct gi_destination *to = (const void *)((const char *)step->args + param->offset);
        if (param->writes && to->path)
            return to;
    }
    return NULL;
}
