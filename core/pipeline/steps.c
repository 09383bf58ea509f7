#include "core/pipeline/steps.h"

#include <strings.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/formats/registry.h"
#include "core/formats/tables/table.h"
#include "core/pipeline/field_keys.h"
#include "core/pipeline/formula.h"
#include "core/pipeline/matrix.h"
#include "core/pipeline/scope.h"
#include "core/pipeline/values.h"

/* A key that the step's operation takes, and what was typed for it. */
struct slot {
    const char *key;
    const struct gi_param *param; /* NULL for op, in and out */
    const struct gi_entry *entry;
    bool is_guess; /* the entry's key is misspelt; reading it quietly avoids follow-on faults */
};

/* One step under construction. */
struct draft {
    struct gi_step *step;
    const struct gi_section *section;
    struct slot *slots;
    int slot_count;
    bool keys_are_sound;
    bool formula_gives_operands; /* also set if the formula has a fault */
    const char *result_name;
    struct gi_operand *second_result; /* in the args, or NULL */
    const struct gi_entry *second_name;
    struct gi_scope *scope;
    struct gi_faults *faults;
};

static const struct gi_op *choose_op(const struct gi_section *section, struct gi_faults *faults)
{
    const struct gi_entry *entry = gi_section_find(section, "op");
    if (entry ? !entry->value : !section->name[0])
        return NULL;
    struct gi_error err;
    const struct gi_op *op = gi_op_find(entry ? entry->value : section->name, &err);
    if (!op && entry)
        gi_fault(faults, entry->line, "%s", err.text);
    else if (!op && !section->damaged)
        gi_fault(faults, section->line, "%s (without an op key, the section's name is the op)",
                 err.text);
    return op;
}

static void add_slot(struct draft *draft, const char *key, const struct gi_param *param)
{
    *GI_APPEND(draft->slots, draft->slot_count) = (struct slot){ .key = key, .param = param };
}

static void list_slots(struct draft *draft)
{
    const struct gi_op *op = draft->step->op;
    for (const struct gi_param *param = op->params; param && param->name; param++)
        add_slot(draft, param->name, param);
    if (op->max_inputs > 0)
        add_slot(draft, "in", NULL);
    for (const struct gi_param *param = gi_pairing_params; gi_op_pairs(op) && param->name; param++)
        add_slot(draft, param->name, param);
    if (!gi_op_writes(op))
        add_slot(draft, "out", NULL);
    add_slot(draft, "op", NULL);
}

static struct slot *find_slot(const struct draft *draft, const char *key)
{
    for (int i = 0; i < draft->slot_count; i++)
        if (strcasecmp(draft->slots[i].key, key) == 0)
            return &draft->slots[i];
    return NULL;
}

static void add_key_line(struct gi_step *step, const char *key, int line)
{
    *GI_APPEND(step->key_lines, step->key_count) = (struct gi_key_line){ key, line };
}

static bool may_repeat(const char *key)
{
    return strcmp(key, "also") == 0;
}

static void bind_known_key(struct draft *draft, struct slot *slot, const struct gi_entry *entry)
{
    if (slot->entry && may_repeat(slot->key))
        return;
    if (slot->entry) {
        gi_fault(draft->faults, entry->line, "repeated key %s, first on line %d", slot->key,
                 slot->entry->line);
        if (!slot->param || slot->param->type == GI_PARAM_IMAGE ||
            slot->param->type == GI_PARAM_IMAGES || slot->param->type == GI_PARAM_MATRIX ||
            slot->param->type == GI_PARAM_FORMULA)
            gi_scope_use_all(draft->scope);
        return;
    }
    slot->entry = entry;
    add_key_line(draft->step, slot->key, entry->line);
}

static void bind_unknown_key(struct draft *draft, const struct gi_entry *entry)
{
    struct gi_speller speller = { .typed = entry->key };
    struct slot *nearest = NULL;
    struct gi_text keys = { 0 };
    for (int i = 0; i < draft->slot_count; i++) {
        if (gi_speller_offer(&speller, draft->slots[i].key))
            nearest = &draft->slots[i];
        gi_text_printf(&keys, "%s %s", i ? "," : "; it takes", draft->slots[i].key);
    }
    gi_fault(draft->faults, entry->line, "unknown key '%s' for %s%s", entry->key,
             draft->step->op->name, nearest ? gi_speller_hint(&speller).chars : keys.chars);
    free(keys.chars);
    draft->keys_are_sound = false;
    if (nearest && !nearest->entry) {
        nearest->entry = entry;
        nearest->is_guess = true;
    } else if (entry->value && gi_scope_has(draft->scope, entry->value)) {
        gi_scope_find(draft->scope, entry->value, entry->line);
    }
}

/* Keys that are spelt right go first, so that no guess takes their slots. */
static void bind_keys(struct draft *draft)
{
    const struct gi_section *section = draft->section;
    for (int i = 0; i < section->entry_count; i++) {
        struct slot *slot = find_slot(draft, section->entries[i].key);
        if (slot)
            bind_known_key(draft, slot, &section->entries[i]);
    }
    for (int i = 0; i < section->entry_count; i++)
        if (!find_slot(draft, section->entries[i].key))
            bind_unknown_key(draft, &section->entries[i]);
}

static bool read_image_param(struct draft *draft, const struct gi_param *param, const char *name,
                             int line)
{
    struct gi_operand *operand = (void *)((char *)draft->step->args + param->offset);
    for (int i = 0; name && param->choices && param->choices[i]; i++) {
        if (strcasecmp(name, param->choices[i]) == 0) {
            *operand = (struct gi_operand){ .kind = GI_OPERAND_NUMBER, .number = (float)i };
            return true;
        }
    }
    if (name)
        *operand = gi_scope_read_operand(
            draft->scope, param->takes_number && !gi_scope_has(draft->scope, name), name, line);
    else
        gi_scope_use_all(draft->scope);
    bool found = operand->kind == GI_OPERAND_IMAGE;
    if (param->changes_image) {
        draft->result_name = found ? draft->scope->pipeline->symbols[operand->image].name : NULL;
        draft->scope->name_lost |= !found;
    }
    return operand->kind != GI_OPERAND_NONE;
}

static bool names_image(const struct draft *draft, const char *text)
{
    return text[0] && (gi_scope_has(draft->scope, text) || !gi_looks_like_matrix(text));
}

static bool read_matrix_image(struct draft *draft, const struct gi_param *param, const char *name,
                              int line)
{
    struct gi_matrix *matrix = (void *)((char *)draft->step->args + param->offset);
    matrix->image = gi_scope_find_name(draft->scope, name, line);
    return matrix->image.kind == GI_OPERAND_IMAGE;
}

static bool read_formula(struct draft *draft, const struct gi_param *param, const char *text,
                         int line)
{
    struct gi_step *step = draft->step;
    struct gi_formula *formula = (void *)((char *)step->args + param->offset);
    bool is_sound = text && gi_formula_parse(text, param->type == GI_PARAM_CONDITION, draft->scope,
                                             line, formula);
    if (param->type == GI_PARAM_CONDITION)
        return is_sound;
    if (!is_sound)
        gi_scope_use_all(draft->scope);
    draft->formula_gives_operands = !is_sound || step->use_count > 0;
    if (draft->formula_gives_operands) /* operands that do not fit are blamed on `in` */
        add_key_line(step, "in", line);
    return is_sound;
}

static bool is_one_name(struct draft *draft, const struct gi_entry *entry)
{
    bool ok =
        entry && entry->value &&
        ((entry->value[0] && !strchr(entry->value, ',')) ||
         gi_fault(draft->faults, entry->line, "%s must be one image's name, not '" GI_TYPED "'",
                  entry->key, entry->value));
    draft->scope->name_lost |= !ok;
    return ok;
}

/* The name is defined later, so that the step's operands still see its old meaning. */
static bool read_second_result(struct draft *draft, const struct gi_param *param,
                               const struct gi_entry *entry)
{
    if (!is_one_name(draft, entry))
        return false;
    draft->second_name = entry;
    draft->second_result = (void *)((char *)draft->step->args + param->offset);
    draft->second_result->kind = GI_OPERAND_IMAGE;
    return true;
}

static void define_second_result(struct draft *draft)
{
    const struct gi_entry *entry = draft->second_name;
    if (draft->result_name && strcasecmp(draft->result_name, entry->value) == 0) {
        gi_fault(draft->faults, entry->line, "%s needs another name than the step's result",
                 entry->key);
        return;
    }
    gi_scope_define(draft->scope, entry->value);
    draft->second_result->image = draft->step->result;
}

/* The field gets the values of all the entries, with line breaks between them. */
static bool read_repeated(struct draft *draft, const struct gi_param *param)
{
    const struct gi_section *section = draft->section;
    struct gi_text lines = { 0 };
    bool ok = true;
    for (int i = 0; i < section->entry_count; i++) {
        const struct gi_entry *entry = &section->entries[i];
        if (strcasecmp(entry->key, param->name) != 0)
            continue;
        if (entry->value && *entry->value && !strchr(entry->value, '\n'))
            gi_text_printf(&lines, "%s%s", lines.chars ? "\n" : "", entry->value);
        else
            ok = entry->value &&
                 gi_fault(draft->faults, entry->line, "%s must be a path", param->name);
    }
    *(char **)((char *)draft->step->args + param->offset) = lines.chars;
    return ok;
}

static bool read_param(struct draft *draft, const struct gi_param *param,
                       const struct gi_entry *entry)
{
    struct gi_step *step = draft->step;
    if (!entry && (param->type == GI_PARAM_FORMULA || param->type == GI_PARAM_MATRIX))
        gi_scope_use_all(draft->scope);
    if (!entry && param->required)
        return !draft->section->damaged && gi_fault(draft->faults, step->line, "%s needs %s: %s",
                                                    step->op->name, param->name, param->help);
    if (!entry && !param->default_value)
        return true;
    if (param->has_given)
        *((bool *)step->args + param->given_offset) = entry != NULL;
    const char *text = entry ? entry->value : param->default_value;
    if (entry && param->type == GI_PARAM_TEMPLATE)
        text = entry->as_template;
    int line = entry ? entry->line : step->line;
    if (may_repeat(param->name))
        return read_repeated(draft, param);
    if (param->type == GI_PARAM_RESULT)
        return read_second_result(draft, param, entry);
    if (param->type == GI_PARAM_IMAGE)
        return read_image_param(draft, param, text, line);
    if (param->type == GI_PARAM_IMAGES)
        return gi_scope_read_list(draft->scope, param->name, text, line,
                                  (void *)((char *)step->args + param->offset));
    if (param->type == GI_PARAM_MATRIX && text && names_image(draft, text))
        return read_matrix_image(draft, param, text, line);
    if (param->type == GI_PARAM_FORMULA || param->type == GI_PARAM_CONDITION)
        return read_formula(draft, param, text, line);
    struct gi_error err;
    bool is_pairing = param == &gi_pairing_params[0] || param == &gi_pairing_params[1];
    void *args = is_pairing ? &step->pairing : step->args;
    return text && ((gi_value_parse(param, text, args, &err) &&
                     gi_check_field_key(draft->scope, param, args, &err)) ||
                    gi_fault(draft->faults, line, "%s", err.text));
}

static void read_in(struct draft *draft, const struct gi_entry *in)
{
    draft->faults->muted |= !in && draft->section->damaged;
    if (!draft->formula_gives_operands) {
        gi_scope_read_in(draft->scope, draft->step, in);
    } else if (in && draft->step->use_count > 0) {
        gi_fault(draft->faults, in->line,
                 "the formula names its own images, so the step takes no in");
        gi_scope_use_all(draft->scope);
    }
}

static void read_out(struct draft *draft, const struct gi_entry *out)
{
    draft->result_name = is_one_name(draft, out) ? out->value : NULL;
}

static void read_slot(struct draft *draft, const struct slot *slot)
{
    draft->faults->muted = slot->is_guess;
    if (slot->param) {
        draft->keys_are_sound &= read_param(draft, slot->param, slot->entry);
    } else if (strcmp(slot->key, "in") == 0) {
        read_in(draft, slot->entry);
    } else if (strcmp(slot->key, "out") == 0 && slot->entry) {
        read_out(draft, slot->entry);
    }
    draft->faults->muted = false;
}

/* A sum, so that the order of the keys does not matter. */
static uint64_t sign(const struct draft *draft)
{
    uint64_t signature = gi_hash_string(0, draft->step->op->name);
    for (const struct slot *slot = draft->slots; slot < draft->slots + draft->slot_count; slot++) {
        bool counts = slot->param ? !slot->param->not_hashed : strcmp(slot->key, "in") == 0;
        if (counts && slot->entry && slot->entry->value)
            signature += gi_hash_string(gi_hash_string(0, slot->key), slot->entry->value);
    }
    return signature;
}

static struct gi_problem check_table(const struct gi_step *step)
{
    for (const struct gi_param *param = step->op->params; param && param->name; param++) {
        if (!param->writes)
            continue;
        const struct gi_destination *to = (const void *)((const char *)step->args + param->offset);
        const struct gi_format *format = to->path ? gi_format_of_path(to->path) : NULL;
        const struct gi_table_format *table = format ? format->table : NULL;
        if (!to->path && to->expect.path)
            return (struct gi_problem){
                "expect", "expect names the reference of a table, so the step needs table"
            };
        if (to->path && param->writes == GI_WRITES_RECORDS && !(table && table->holds_records))
            return (struct gi_problem){ param->name, "path must end in .csv or .json" };
        if (to->path && param->writes == GI_WRITES_HISTOGRAM && !(table && table->holds_histogram))
            return (struct gi_problem){ param->name, "path must end in .csv or .svg" };
    }
    return (struct gi_problem){ 0 };
}

static void read_keys(struct draft *draft)
{
    struct gi_step *step = draft->step;
    step->args = gi_alloc(1, step->op->args_size);
    list_slots(draft);
    bind_keys(draft);
    for (int i = 0; i < draft->slot_count; i++)
        read_slot(draft, &draft->slots[i]);
    step->signature = sign(draft);
    for (const struct slot *slot = draft->slots; slot < draft->slots + draft->slot_count; slot++)
        if (slot->entry && slot->param && slot->param->implies)
            slot->param->implies(step->args);
    const struct slot *by = find_slot(draft, "by"), *over = find_slot(draft, "over");
    if (by && over && by->entry && over->entry)
        gi_fault(draft->faults, by->entry->line, "%s takes by or over, not both", step->op->name);
    if (step->op->role == GI_ROLE_LOAD)
        gi_scope_add_fields(draft->scope, step);
    free(draft->slots);
    if (!draft->keys_are_sound)
        return;
    struct gi_problem problem = check_table(step);
    if (!problem.cause && step->op->check)
        problem = step->op->check(step->args);
    if (problem.cause)
        gi_fault(draft->faults, gi_step_line(step, problem.key), "%s", problem.cause);
}

static void build_step(const struct gi_section *section, struct gi_scope *scope)
{
    struct gi_step *step = GI_APPEND(scope->pipeline->steps, scope->pipeline->step_count);
    *step = (struct gi_step){ .name = gi_copy(section->name), .line = section->line, .result = -1 };
    struct draft draft = { .step = step,
                           .section = section,
                           .keys_are_sound = !section->damaged,
                           .result_name = section->name,
                           .scope = scope,
                           .faults = scope->faults };
    step->op = choose_op(section, draft.faults);
    if (step->op)
        read_keys(&draft);
    else if (gi_section_find(section, "out"))
        read_out(&draft, gi_section_find(section, "out"));

    scope->field_lost |= !step->op || (step->op->role == GI_ROLE_LOAD && !draft.keys_are_sound);
    if (draft.second_result)
        define_second_result(&draft);
    if (!step->op || !gi_op_writes(step->op))
        gi_scope_define(scope, draft.result_name ? draft.result_name : section->name);
    if (step->op && step->result >= 0 &&
        gi_step_destination(step)) /* the table may be all that is wanted */
        scope->used[step->result] = true;
    if (!step->op || !draft.result_name || section->damaged)
        gi_scope_use_all(scope);
}

void gi_steps_build(const struct gi_document *document, struct gi_pipeline *pipeline,
                    struct gi_faults *faults)
{
    struct gi_scope scope = { .pipeline = pipeline, .document = document, .faults = faults };
    struct gi_name_table section_lines = { 0 };
    gi_scope_start(&scope);
    for (int i = 0; i < document->section_count; i++) {
        const struct gi_section *section = &document->sections[i];
        faults->section = section->name;
        int first_line = gi_name_table_get(&section_lines, section->name);
        if (first_line < 0)
            gi_name_table_set(&section_lines, section->name, section->line);
        else
            gi_fault(faults, section->line, "repeated section, first on line %d%s", first_line,
                     gi_section_is_vars(section) ? ""
                                                 : "; give it a name of its own and an op key");
        if (!gi_section_is_vars(section))
            build_step(section, &scope);
        if (first_line >= 0)
            gi_scope_use_all(&scope);
    }
    gi_name_table_free(&section_lines);
    gi_scope_finish(&scope);
    if (pipeline->step_count == 0 && faults->count == 0)
        gi_fault(faults, 0, "the pipeline has no steps; it needs at least a [load] and a [save]");
}
