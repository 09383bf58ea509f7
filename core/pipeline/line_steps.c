#include "core/pipeline/line_steps.h"

#include <stdlib.h>
#include <strings.h>

#include "core/pipeline/main_keys.h"
#include "core/pipeline/names.h"
#include "core/pipeline/pipeline.h"

const struct gi_op *gi_op_named(const char *name)
{
    struct gi_error err;
    return gi_op_find(name, &err);
}

struct gi_section *gi_last_section(const struct gi_document *document)
{
    return &document->sections[document->section_count - 1];
}

const char *gi_section_value(const struct gi_section *section, const char *key)
{
    const struct gi_entry *entry = gi_section_find(section, key);
    return entry ? entry->value : NULL;
}

static const char *result_name(const struct gi_op *op, const struct gi_section *section)
{
    const char *name = gi_section_value(section, "out");
    for (const struct gi_param *param = op->params; !name && param && param->name; param++)
        name = param->changes_image ? gi_section_value(section, param->name) : NULL;
    return name ? name : section->name;
}

static void add_operands(struct gi_line_reader *reader, struct gi_section *section)
{
    struct gi_entry *in = (struct gi_entry *)gi_section_find(section, "in");
    size_t length = strlen(reader->latest_image);
    const char *first = reader->operands.chars + 2;
    if (!in && strncasecmp(first, reader->latest_image, length) == 0 && first[length] == ',')
        gi_messages_add(reader->warnings,
                        "[%s] gets %s twice, as the result so far is always the first operand; "
                        "in=A,B lists them all",
                        section->name, reader->latest_image);
    char *list = gi_sprintf("%s%s", in ? in->value : reader->latest_image, reader->operands.chars);
    if (in) {
        free(in->value);
        in->value = list;
    } else {
        gi_section_add(section, "in", list, reader->first_operand);
        free(list);
    }
    free(gi_text_take(&reader->operands));
}

/* A stretch makes new values, so there is nothing to keep. */
static void keep_stored_values(struct gi_section *save)
{
    static const char *const stretches[] = { "range", "range_over", "stretch", "colormap" };
    for (size_t i = 0; i < GI_COUNT(stretches); i++)
        if (gi_section_value(save, stretches[i]))
            return;
    if (!gi_section_value(save, "type"))
        gi_section_add(save, "type", "same", save->line);
    else if (!gi_section_value(save, "exact"))
        gi_section_add(save, "exact", "true", save->line);
}

bool gi_line_end_step(struct gi_line_reader *reader)
{
    const struct gi_op *op = reader->op;
    struct gi_section *section = gi_last_section(&reader->chain);
    const struct gi_param *table = gi_op_table_param(op);
    if (reader->operands.chars)
        add_operands(reader, section);
    if (op->min_inputs > 1 && !gi_section_value(section, "in"))
        return gi_fault(reader->faults, section->line, "%s needs %s after it", op->name,
                        op->takes_numbers ? "an image or a number" : "an image");
    if (op->role == GI_ROLE_TABLE && !gi_section_value(section, table->name))
        gi_section_add(section, table->name, "-", section->line);
    if (op->role == GI_ROLE_SAVE && reader->line->command == GI_LINE_CONVERT)
        keep_stored_values(section);
    if (!gi_op_writes(op))
        reader->latest_image = result_name(op, section);
    reader->has_output = gi_op_writes(op) || (table && gi_section_value(section, table->name));
    return true;
}

bool gi_line_begin_step(struct gi_line_reader *reader, const struct gi_op *op, int number)
{
    if (op->role == GI_ROLE_LOAD)
        return gi_fault(reader->faults, number,
                        "a line needs no load: the inputs come first, and -i NAME=PATH adds more");
    if (!gi_line_end_step(reader))
        return false;
    gi_line_add_step(&reader->chain, gi_line_new_name(&reader->images, op->name), op->name, number);
    reader->op = op;
    reader->keys_are_for_image = false;
    return true;
}

void gi_line_set_key(struct gi_line_reader *reader, const struct gi_op *op,
                     struct gi_section *section, const char *key, const char *value, int number)
{
    const struct gi_param *param = gi_op_param(op, key);
    bool is_in = op->max_inputs > 0 && strcasecmp(key, "in") == 0;
    char *named =
        param || is_in ? gi_line_name_files(&reader->images, param, value, number) : gi_copy(value);
    gi_section_add(section, key, named, number);
    if (strcasecmp(key, "out") == 0 || (param && param->type == GI_PARAM_RESULT))
        gi_names_add(&reader->images.names, named, strlen(named));
    free(named);
}

/* The step itself reports a key that nothing takes, with the nearest spelling. */
static bool check_key(struct gi_line_reader *reader, const struct gi_op *op,
                      const struct gi_section *section, const char *key, int number)
{
    if (strcasecmp(key, "op") == 0)
        return gi_fault(reader->faults, number, "write the operation's name without op=");
    if (gi_section_value(section, key))
        return gi_fault(reader->faults, number, "%s already has its %s", op->name, key);
    if (gi_op_has_key(op, key))
        return true;
    if (gi_op_param(gi_op_named("load"), key))
        return gi_fault(reader->faults, number,
                        "%s has no key %s; load's keys go right after the inputs", op->name, key);
    if (gi_op_param(gi_op_named("save"), key))
        return gi_fault(reader->faults, number, "%s has no key %s; save's keys go after the output",
                        op->name, key);
    return true;
}

bool gi_line_read_key(struct gi_line_reader *reader, const char *text, int number)
{
    const struct gi_op *op = reader->keys_are_for_image ? gi_op_named("load") : reader->op;
    struct gi_section *section =
        gi_last_section(reader->keys_are_for_image ? &reader->images.loads : &reader->chain);
    char *key = gi_copy_part(text, strcspn(text, "="));
    bool ok = check_key(reader, op, section, key, number);
    if (ok)
        gi_line_set_key(reader, op, section, key, text + strlen(key) + 1, number);
    free(key);
    return ok;
}
