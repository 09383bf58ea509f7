#include "core/pipeline/scope.h"

#include <math.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/fs/path_pattern.h"
#include "core/pipeline/file_ops.h"
#include "core/pipeline/scan.h"
#include "core/pipeline/values.h"

void gi_scope_start(struct gi_scope *scope)
{
    for (int i = 0; i < GI_COMMON_FIELDS; i++)
        gi_names_add(&scope->fields, gi_common_field_names[i], strlen(gi_common_field_names[i]));
}

static void add_fields(struct gi_scope *scope, const struct gi_names *names)
{
    for (int i = 0; i < names->count; i++)
        gi_names_add(&scope->fields, names->all[i].name, strlen(names->all[i].name));
}

void gi_scope_add_fields(struct gi_scope *scope, const struct gi_step *load)
{
    const struct gi_load_args *args = load->args;
    struct gi_path_parts in_path = gi_pattern_fields(args->path ? args->path : "");
    for (int i = 0; i < GI_MIN(in_path.count, GI_MAX_PATH_FIELDS); i++)
        gi_names_add(&scope->fields, in_path.all[i].chars, in_path.all[i].length);
    add_fields(scope, &args->axes);
    add_fields(scope, &args->fields);
}

bool gi_scope_check_field(const struct gi_scope *scope, const char *name, struct gi_error *err)
{
    if (scope->field_lost || gi_names_find(&scope->fields, name) >= 0)
        return true;
    char *advice =
        gi_faults_merit_hints(scope->faults) ? gi_field_advice(&scope->fields, name) : gi_copy("");
    gi_error_set(err, GI_BAD_USAGE, "unknown field '" GI_TYPED "'%s", name, advice);
    free(advice);
    return false;
}

void gi_scope_define(struct gi_scope *scope, const char *name)
{
    struct gi_pipeline *pipeline = scope->pipeline;
    int step = pipeline->step_count - 1, index = pipeline->symbol_count;
    struct gi_symbol symbol = { gi_copy(name), step, gi_name_table_get(&scope->names, name) };
    *GI_APPEND(pipeline->symbols, pipeline->symbol_count) = symbol;
    gi_name_table_set(&scope->names, symbol.name, index);
    pipeline->steps[step].result = index;
}

void gi_scope_use_all(struct gi_scope *scope)
{
    scope->exempt_count = scope->pipeline->symbol_count;
}

static struct gi_operand use(struct gi_scope *scope, int image)
{
    struct gi_step *step = &scope->pipeline->steps[scope->pipeline->step_count - 1];
    *GI_APPEND(step->uses, step->use_count) = image;
    scope->used[image] = true;
    return (struct gi_operand){ .kind = GI_OPERAND_IMAGE, .image = image };
}

static const struct gi_step *earlier_step_named(const struct gi_pipeline *pipeline,
                                                const char *name)
{
    for (int i = 0; i < pipeline->step_count - 1; i++)
        if (strcasecmp(pipeline->steps[i].name, name) == 0)
            return &pipeline->steps[i];
    return NULL;
}

/* The line of this or a later step that gives the name, or 0. */
static int line_that_gives(const struct gi_scope *scope, const char *name)
{
    int own_line = scope->pipeline->steps[scope->pipeline->step_count - 1].line;
    for (int i = 0; i < scope->document->section_count; i++) {
        const struct gi_section *section = &scope->document->sections[i];
        if (section->line < own_line || gi_section_is_vars(section))
            continue;
        const struct gi_entry *out = gi_section_find(section, "out");
        if (strcasecmp(out && out->value ? out->value : section->name, name) == 0)
            return section->line;
    }
    return 0;
}

char *gi_scope_advice(const struct gi_scope *scope, const char *name,
                      void (*offer_others)(struct gi_speller *))
{
    const struct gi_pipeline *pipeline = scope->pipeline;
    if (!gi_faults_merit_hints(scope->faults))
        return gi_copy("");
    const struct gi_step *step = earlier_step_named(pipeline, name);
    if (step && step->result < 0)
        return gi_copy(": that step has no result");
    if (step)
        return gi_sprintf(": that step's result is named " GI_TYPED,
                          pipeline->symbols[step->result].name);
    int line = line_that_gives(scope, name);
    if (line && pipeline->places)
        return gi_copy(": it is not made until later in the line");
    if (line)
        return gi_sprintf(": it is not made until line %d, and steps take effect in file order",
                          line);
    struct gi_speller speller = { .typed = name };
    for (int i = pipeline->symbol_count - 1; i >= 0; i--)
        gi_speller_offer(&speller, pipeline->symbols[i].name);
    if (offer_others)
        offer_others(&speller);
    if (!speller.nearest[0] && strpbrk(name, "./"))
        return gi_copy(": a file needs a load step of its own, whose name goes here");
    if (strpbrk(name, GI_BLANKS))
        return gi_sprintf(": commas separate the entries of in%s", gi_speller_hint(&speller).chars);
    return gi_copy(gi_speller_hint(&speller).chars);
}

bool gi_scope_has(const struct gi_scope *scope, const char *name)
{
    return gi_name_table_get(&scope->names, name) >= 0;
}

struct gi_operand gi_scope_find(struct gi_scope *scope, const char *name, int line)
{
    int image = gi_name_table_get(&scope->names, name);
    if (image >= 0)
        return use(scope, image);
    double number;
    if (!name[0]) {
        gi_fault(scope->faults, line, "an image's name is missing");
    } else if (gi_parse_number(name, &number)) {
        gi_fault(scope->faults, line, "an image's name is needed here, not the number " GI_TYPED,
                 name);
    } else if (!scope->name_lost) {
        char *advice = gi_scope_advice(scope, name, NULL);
        gi_fault(scope->faults, line, "unknown image '" GI_TYPED "'%s", name, advice);
        free(advice);
    }
    gi_scope_use_all(scope);
    return (struct gi_operand){ 0 };
}

struct gi_operand gi_scope_find_name(struct gi_scope *scope, const char *name, int line)
{
    double number;
    if (!gi_scope_has(scope, name) || !gi_parse_number(name, &number) || !isfinite(number))
        return gi_scope_find(scope, name, line); /* an image may be called inf or nan */
    gi_fault(scope->faults, line,
             GI_TYPED " is both a number and an image's name; rename the image", name);
    gi_scope_use_all(scope);
    return (struct gi_operand){ 0 };
}

static bool add_to_list(struct gi_scope *scope, const char *key, const char *name, int line,
                        struct gi_operand_list *list)
{
    if (list->count == GI_COUNT(list->all))
        return gi_fault(scope->faults, line, "%s takes at most %d images", key, list->count);
    struct gi_operand operand = gi_scope_find(scope, name, line);
    if (operand.kind != GI_OPERAND_IMAGE)
        return false;
    for (int i = 0; i < list->count; i++)
        if (list->all[i].image == operand.image)
            return gi_fault(scope->faults, line, "%s lists " GI_TYPED " twice", key, name);
    list->all[list->count++] = operand;
    return true;
}

bool gi_scope_read_list(struct gi_scope *scope, const char *key, const char *text, int line,
                        struct gi_operand_list *list)
{
    char *copy = text ? gi_copy(text) : NULL;
    bool ok = copy != NULL;
    for (char *rest = copy; ok && rest;)
        ok = add_to_list(scope, key, gi_trim(strsep(&rest, ",")), line, list);
    free(copy);
    if (!ok)
        gi_scope_use_all(scope);
    return ok;
}

struct gi_operand gi_scope_read_operand(struct gi_scope *scope, bool takes_number, const char *text,
                                        int line)
{
    double number;
    if (!takes_number || !gi_parse_number(text, &number))
        return gi_scope_find(scope, text, line);
    if (gi_scope_has(scope, text))
        return gi_scope_find_name(scope, text, line);
    if (isfinite(number) && isinf((float)number))
        gi_fault(scope->faults, line, GI_TYPED " is outside the range of float32", text);
    else
        return (struct gi_operand){ .kind = GI_OPERAND_NUMBER, .number = (float)number };
    gi_scope_use_all(scope);
    return (struct gi_operand){ 0 };
}

/* In `raw, 0,5` but not in `raw1,5`: a number ends at the comma, and a digit follows. */
static bool has_decimal_comma(const char *list)
{
    for (const char *item = list, *comma; (comma = strchr(item, ',')); item = comma + 1) {
        double number;
        if (gi_is_decimal_comma(list, comma) && gi_scan_number(&item, &number) && item == comma)
            return true;
    }
    return false;
}

static void refuse_count(struct gi_scope *scope, const struct gi_step *step, int line,
                         const char *found)
{
    const struct gi_op *op = step->op;
    char *wanted = gi_operand_count_text(op);
    gi_fault(scope->faults, line, "%s takes %s operand%s, but in %s %d", op->name, wanted,
             gi_plural((uint64_t)op->max_inputs), found, step->in_count);
    free(wanted);
    gi_scope_use_all(scope);
}

static void read_list(struct gi_scope *scope, struct gi_step *step, const char *list, int line)
{
    int image_count = 0, number_count = 0;
    char *copy = gi_copy(list);
    for (char *rest = copy; rest;) {
        struct gi_operand operand = gi_scope_read_operand(scope, step->op->takes_numbers,
                                                          gi_trim(strsep(&rest, ",")), line);
        *GI_APPEND(step->in, step->in_count) = operand;
        image_count += operand.kind == GI_OPERAND_IMAGE;
        number_count += operand.kind == GI_OPERAND_NUMBER;
    }
    free(copy);
    if (image_count + number_count < step->in_count)
        return;
    if (step->in_count < step->op->min_inputs || step->in_count > step->op->max_inputs) {
        refuse_count(scope, step, line, "lists");
    } else if (image_count == 0) {
        gi_fault(scope->faults, line, "in lists only numbers; at least one must be an image");
        gi_scope_use_all(scope);
    }
}

static void take_default(struct gi_scope *scope, struct gi_step *step)
{
    int latest = scope->pipeline->symbol_count - 1;
    if (latest < 0) {
        gi_fault(scope->faults, step->line,
                 "%s has no input: no earlier step makes an image; start with a load step",
                 step->op->name);
        return;
    }
    *GI_APPEND(step->in, step->in_count) = use(scope, latest);
    if (step->op->min_inputs > 1)
        refuse_count(scope, step, step->line, "is missing, which gives only");
}

void gi_scope_read_in(struct gi_scope *scope, struct gi_step *step, const struct gi_entry *in)
{
    if (!in) {
        if (step->op->min_inputs > 0)
            take_default(scope, step);
        return;
    }
    if (in->value && !has_decimal_comma(in->value)) {
        read_list(scope, step, in->value, in->line);
        return;
    }
    if (in->value)
        gi_fault(scope->faults, in->line,
                 "in = " GI_TYPED " has a decimal comma: write a point, as in 0.5, or put a space "
                 "after a comma between two numbers",
                 in->value);
    gi_scope_use_all(scope);
}

void gi_scope_finish(struct gi_scope *scope)
{
    const struct gi_pipeline *pipeline = scope->pipeline;
    for (int i = scope->exempt_count; i < pipeline->symbol_count; i++) {
        const struct gi_symbol *symbol = &pipeline->symbols[i];
        const struct gi_step *step = &pipeline->steps[symbol->step];
        if (scope->used[i])
            continue;
        scope->faults->section = step->name;
        gi_fault(scope->faults, step->line, "its result '" GI_TYPED "' is never used: %s",
                 symbol->name,
                 pipeline->places
                     ? "a later formula must use that name, as input always means the inputs"
                     : "save it, or name it in a later step's in");
    }
    scope->faults->section = NULL;
    gi_name_table_free(&scope->names);
    gi_names_free(&scope->fields);
}
