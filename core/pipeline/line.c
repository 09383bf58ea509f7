#include "core/pipeline/line.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/base/spelling.h"
#include "core/formats/registry.h"
#include "core/fs/folders.h"
#include "core/fs/path_pattern.h"
#include "core/pipeline/line_steps.h"
#include "core/pipeline/main_keys.h"
#include "core/pipeline/names.h"
#include "core/pipeline/pitfalls.h"
#include "core/pipeline/print_document.h"
#include "core/pipeline/scan.h"
#include "core/pipeline/steps.h"

static struct gi_speller nearest_op(const char *text)
{
    struct gi_speller speller = { .typed = text };
    for (const struct gi_op *const *op = gi_ops; *op; op++)
        gi_speller_offer(&speller, (*op)->name);
    return speller;
}

static bool refuse_misspelt_op(struct gi_line_reader *reader, const char *text, int number)
{
    struct gi_speller speller = nearest_op(text);
    return gi_fault(reader->faults, number, "there is no such %s%s",
                    reader->op->role == GI_ROLE_LOAD ? "file or operation" : "operation",
                    speller.nearest[0] ? gi_speller_hint(&speller).chars
                                       : "; gpuimg ops lists the operations");
}

static bool is_plain_name(const char *text)
{
    return *text && !text[gi_field_name_length(text)];
}

static bool read_input(struct gi_line_reader *reader, const char *text, int number)
{
    if (reader->line->command == GI_LINE_APPLY && reader->input_count > 0 && is_plain_name(text) &&
        !gi_path_exists(text))
        return refuse_misspelt_op(reader, text, number);
    if (!*text || strchr(text, '\n'))
        return gi_fault(reader->faults, number, "%s",
                        *text ? "a name with a line break needs a quoted pattern, or its folder"
                              : "an input's path is empty");
    if (reader->input_count == 0)
        reader->chain.sections->line = number;
    gi_section_add(reader->chain.sections, reader->input_count ? "also" : "path", text, number);
    *GI_APPEND(reader->inputs, reader->input_count) = text;
    reader->last_input = number;
    return true;
}

static bool has_output_word(const struct gi_line *line)
{
    for (int i = 0; i < line->count; i++)
        if (line->words[i].role == GI_WORD_OUTPUT)
            return true;
    return false;
}

static bool takes_formula(const struct gi_op *op)
{
    for (const struct gi_param *param = op->params; param && param->name; param++)
        if (param->type == GI_PARAM_FORMULA || param->type == GI_PARAM_CONDITION)
            return true;
    return false;
}

static bool refuse_value(struct gi_line_reader *reader, const char *text, int number)
{
    const struct gi_op *op = reader->op;
    if (op->role == GI_ROLE_SAVE && gi_path_exists(text))
        return gi_fault(reader->faults, number,
                        "-o takes one path, and the shell may have expanded a *: write {stem} for "
                        "each input's name, as in 'out/{stem}.tif'");
    if (gi_format_of_path(text) && !has_output_word(reader->line))
        return gi_fault(reader->faults, number, "if this is the output, put -o before it");
    if (is_plain_name(text) && !gi_path_exists(text))
        return refuse_misspelt_op(reader, text, number);
    if (takes_formula(op))
        return gi_fault(reader->faults, number,
                        "%s takes one formula: put it in quotes, which also keep the shell from "
                        "expanding a *",
                        op->name);
    char *usage = gi_op_usage(op);
    gi_fault(reader->faults, number, "one value too many for %s; %s", usage,
             gi_path_exists(text) ? "if the shell has expanded a *, put the pattern in quotes"
                                  : "other keys are written KEY=VALUE");
    free(usage);
    return false;
}

static bool names_image(const struct gi_line_reader *reader, const char *text)
{
    return gi_names_find(&reader->images.names, text) >= 0 || gi_path_exists(text);
}

/* `param` is the key that a bare value would set, or NULL. */
static bool needs_value(const struct gi_line_reader *reader, const struct gi_param *param)
{
    return (param && param->required) || (reader->op->min_inputs > 1 && !reader->operands.chars &&
                                          !gi_section_value(gi_last_section(&reader->chain), "in"));
}

static bool read_value(struct gi_line_reader *reader, const char *text, int number)
{
    const struct gi_op *op = reader->op;
    struct gi_section *section = gi_last_section(&reader->chain);
    const struct gi_param *param = gi_main_key_for(op, section, text);
    double unused;
    if (!needs_value(reader, param) && !gi_param_offers(param, text) && is_plain_name(text) &&
        !names_image(reader, text) && !gi_parse_number(text, &unused) &&
        nearest_op(text).nearest[0])
        return refuse_misspelt_op(reader, text, number);
    if (op->max_inputs > 2 || (op->max_inputs == 2 && !reader->operands.chars)) {
        char *name = gi_line_name_files(&reader->images, NULL, text, number);
        reader->first_operand = reader->operands.chars ? reader->first_operand : number;
        gi_text_printf(&reader->operands, ", %s", name);
        free(name);
    } else if (param) {
        gi_line_set_key(reader, op, section, param->name, text, number);
    } else {
        return refuse_value(reader, text, number);
    }
    return true;
}

/* Whether the name of an operation is meant as a value, as in `stack median`. */
static bool is_awaited_value(const struct gi_line_reader *reader, const char *text)
{
    const struct gi_param *param =
        gi_main_key_for(reader->op, gi_last_section(&reader->chain), text);
    return gi_param_offers(param, text) ||
           (needs_value(reader, param) && names_image(reader, text));
}

static bool read_plain_word(struct gi_line_reader *reader, const char *text, int number)
{
    bool is_at_inputs = reader->op->role == GI_ROLE_LOAD;
    const struct gi_op *op = reader->line->command == GI_LINE_APPLY ? gi_op_named(text) : NULL;
    if (gi_word_key_length(text))
        return gi_line_read_key(reader, text, number);
    bool lacks_input = is_at_inputs && reader->chain.sections->entry_count == 1;
    if (op && lacks_input && !gi_path_exists(text))
        return gi_fault(reader->faults, number, "the inputs come before the first operation");
    if (op && !lacks_input && !is_awaited_value(reader, text))
        return gi_line_begin_step(reader, op, number);
    reader->keys_are_for_image = false;
    return is_at_inputs ? read_input(reader, text, number) : read_value(reader, text, number);
}

static bool read_output(struct gi_line_reader *reader, const char *path, int number)
{
    const struct gi_format *format = gi_format_of_path(path);
    const struct gi_param *table = gi_op_table_param(reader->op);
    bool is_table = format && format->table;
    if (!gi_check_output_word(path, number, reader->faults))
        return false;
    reader->keys_are_for_image = false;
    if (table && !gi_section_value(gi_last_section(&reader->chain), table->name) &&
        (is_table || reader->line->command == GI_LINE_STATS ||
         (!format && reader->op->role == GI_ROLE_TABLE))) {
        gi_section_add(gi_last_section(&reader->chain), table->name, path, number);
        return true;
    }
    if (is_table)
        return gi_fault(reader->faults, number,
                        "only a table can go there, and it needs an operation such as stats");
    if (!gi_line_begin_step(reader, gi_op_named("save"), number))
        return false;
    gi_section_add(gi_last_section(&reader->chain), "path", path, number);
    return true;
}

static void read_image(struct gi_line_reader *reader, const char *text, int number)
{
    size_t length = gi_field_name_length(text);
    struct gi_section *load =
        gi_line_add_step(&reader->images.loads, gi_copy_part(text, length), "load", number);
    gi_section_add(load, "path", text + length + 1, number);
    reader->keys_are_for_image = true;
}

/* Before any step is named, so that none takes these names. */
static bool reserve_image_names(struct gi_line_reader *reader)
{
    for (int i = 0; i < reader->line->count; i++) {
        const char *text = reader->line->words[i].text;
        size_t length = gi_field_name_length(text);
        int count = reader->images.names.count;
        if (reader->line->words[i].role != GI_WORD_IMAGE)
            continue;
        if (length == 0 || text[length] != '=')
            return gi_fault(reader->faults, i + 1,
                            "-i takes NAME=PATH, with a name of letters, digits and _");
        gi_names_add(&reader->images.names, text, length);
        if (reader->images.names.count == count || strncasecmp(text, "vars=", 5) == 0)
            return gi_fault(reader->faults, i + 1, "that name is taken");
    }
    return true;
}

static bool check_step_count(const struct gi_line_reader *reader)
{
    return reader->chain.section_count + reader->images.loads.section_count <= GI_MAX_STEPS ||
           gi_fault(reader->faults, 0, "a line may have at most %d steps", GI_MAX_STEPS);
}

static bool read_word(struct gi_line_reader *reader, int index)
{
    const struct gi_word *word = &reader->line->words[index];
    if (!check_step_count(reader))
        return false;
    if (word->role == GI_WORD_IMAGE) {
        read_image(reader, word->text, index + 1);
        return true;
    }
    return word->role == GI_WORD_OUTPUT ? read_output(reader, word->text, index + 1)
                                        : read_plain_word(reader, word->text, index + 1);
}

/* An -o that leads the line, as options often do, counts with its keys as if it came last. */
static bool read_apply(struct gi_line_reader *reader)
{
    const struct gi_line *line = reader->line;
    int first = line->count > 0 && line->words->role == GI_WORD_OUTPUT;
    while (first > 0 && first < line->count && line->words[first].role == GI_WORD_PLAIN &&
           gi_word_key_length(line->words[first].text))
        first++;
    for (int i = 0; i < line->count; i++)
        if (!read_word(reader, (first + i) % line->count))
            return false;
    return true;
}

/* Without -o, the output is the last word that is no key. */
static bool read_convert(struct gi_line_reader *reader)
{
    const struct gi_line *line = reader->line;
    if (has_output_word(line))
        return read_apply(reader);
    int output = line->count - 1;
    while (output > 0 && gi_word_key_length(line->words[output].text))
        output--;
    for (int i = 0; i < line->count; i++) {
        const char *text = line->words[i].text;
        if (i == output && output > 0 && reader->input_count > 0 &&
            gi_output_is_last_match(reader->inputs, reader->input_count, text))
            return gi_fault(reader->faults, i + 1,
                            "this looks like the last match of a *, and not like the output; to "
                            "replace it all the same, put -o before it");
        if (!(i == output && output > 0 ? read_output(reader, text, i + 1) : read_word(reader, i)))
            return false;
    }
    return true;
}

static bool is_for_table(const struct gi_word *word, const struct gi_op *stats)
{
    char *key = gi_copy_part(word->text, gi_word_key_length(word->text));
    struct gi_speller speller = { .typed = key };
    bool is = word->role == GI_WORD_OUTPUT || gi_op_param(stats, key) ||
              gi_speller_offer(&speller, "columns");
    free(key);
    return is;
}

/* The keys of `load` and of `stats` may come in any order. */
static bool read_stats(struct gi_line_reader *reader)
{
    const struct gi_op *stats = gi_op_named("stats");
    const struct gi_line *line = reader->line;
    bool ok = true;
    for (int i = 0; i < line->count && ok; i++)
        ok = is_for_table(&line->words[i], stats) || read_word(reader, i);
    ok = ok && gi_line_begin_step(reader, stats, 1);
    for (int i = 0; i < line->count && ok; i++)
        ok = !is_for_table(&line->words[i], stats) || read_word(reader, i);
    return ok;
}

static bool read_words(struct gi_line_reader *reader)
{
    enum gi_line_command command = reader->line->command;
    reader->op = gi_op_named("load");
    gi_line_add_step(&reader->chain, gi_line_new_name(&reader->images, "input"), "load", 1);
    return reserve_image_names(reader) && (command == GI_LINE_APPLY     ? read_apply(reader)
                                           : command == GI_LINE_CONVERT ? read_convert(reader)
                                                                        : read_stats(reader));
}

static void free_reader(struct gi_line_reader *reader)
{
    gi_document_free(&reader->images.loads);
    gi_document_free(&reader->chain);
    gi_names_free(&reader->images.names);
    free(reader->operands.chars);
    free(reader->inputs);
}

static bool end_line(struct gi_line_reader *reader)
{
    enum gi_line_command command = reader->line->command;
    bool ok = check_step_count(reader) && gi_line_end_step(reader);
    if (ok && !gi_section_value(reader->chain.sections, "path") &&
        !gi_section_value(reader->chain.sections, "list"))
        return gi_fault(reader->faults, 0, "an input is missing: a file, a folder or a pattern");
    return ok &&
           (reader->has_output || gi_fault(reader->faults, 0,
                                           "the output is missing: end with %s'out/{stem}.tif' "
                                           "or the like",
                                           command == GI_LINE_APPLY ? "-o " : ""));
}

static void name_places(const struct gi_line_reader *reader, struct gi_pipeline *pipeline)
{
    const struct gi_word *words = reader->line->words;
    pipeline->place_count = reader->line->count;
    pipeline->places = GI_NEW(char *, (size_t)pipeline->place_count);
    for (int i = 0; i < pipeline->place_count; i++) {
        /* A fault of any input is blamed on the first. */
        bool stands_for_all = reader->input_count > 1 && words[i].text == reader->inputs[0];
        pipeline->places[i] = stands_for_all ? gi_sprintf("arguments %d to %d", words[i].position,
                                                          words[reader->last_input - 1].position)
                                             : gi_sprintf("argument %d, '" GI_TYPED "'",
                                                          words[i].position, words[i].text);
    }
}

enum gi_status gi_line_parse(const struct gi_line *line, struct gi_pipeline *pipeline, char **text,
                             struct gi_messages *errors)
{
    *pipeline = (struct gi_pipeline){ .source = gi_copy("gpuimg"), .folder = gi_copy(".") };
    struct gi_faults faults = { .source = pipeline->source };
    struct gi_line_reader reader = { .line = line,
                                     .faults = &faults,
                                     .warnings = &pipeline->warnings };
    bool ok = read_words(&reader) && end_line(&reader);
    name_places(&reader, pipeline);
    faults.places = pipeline->places;

    struct gi_document *document = &reader.images.loads;
    for (int i = 0; i < reader.chain.section_count; i++)
        *GI_APPEND(document->sections, document->section_count) = reader.chain.sections[i];
    reader.chain.section_count = 0;
    if (ok) {
        gi_check_input_order(reader.inputs, reader.input_count, &pipeline->warnings);
        gi_check_lost_braces(line, &pipeline->warnings);
        gi_steps_build(document, pipeline, &faults);
    }
    if (ok && faults.count == 0)
        gi_find_pitfalls(document, pipeline);
    if (text)
        *text = faults.count == 0 ? gi_document_print(document, &faults) : NULL;
    free_reader(&reader);
    return gi_faults_report(&faults, errors);
}

char *gi_line_next_words(const struct gi_line *line)
{
    struct gi_faults faults = { .muted = true };
    struct gi_messages unused = { 0 };
    struct gi_line_reader reader = { .line = line, .faults = &faults, .warnings = &unused };
    struct gi_text words = { 0 };
    read_words(&reader);
    if (reader.keys_are_for_image)
        gi_list_open_keys(&words, gi_op_named("load"), gi_last_section(&reader.images.loads));
    else
        gi_list_open_keys(&words, reader.op, gi_last_section(&reader.chain));
    if (line->command == GI_LINE_STATS)
        gi_list_open_keys(&words, gi_op_named("load"), reader.chain.sections);
    for (const struct gi_op *const *op = gi_ops; *op && line->command == GI_LINE_APPLY; op++)
        if ((*op)->role != GI_ROLE_LOAD && (*op)->role != GI_ROLE_SAVE)
            gi_text_printf(&words, "%s\n", (*op)->name);
    free_reader(&reader);
    gi_messages_free(&unused);
    return gi_text_take(&words);
}

bool gi_line_expects_value(const struct gi_line *line, const char *argument)
{
    double number;
    if (line->command != GI_LINE_APPLY || line->count == 0 || argument[1] == '-')
        return false;
    const struct gi_op *op = gi_op_named(line->words[line->count - 1].text);
    const char *rest = argument;
    bool is_number = gi_scan_number(&rest, &number) && (isfinite(number) || !*rest);
    return is_number || (op && takes_formula(op) && strlen(argument) > 2);
}
