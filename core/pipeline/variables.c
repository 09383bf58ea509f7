#include "core/pipeline/variables.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/name_table.h"
#include "core/pipeline/path_template.h"
#include "core/pipeline/pipeline.h"
#include "core/pipeline/scan.h"

/* Each value is bounded like a line; this bounds their sum. */
enum { MAX_SUBSTITUTED_BYTES = 16 * GI_MAX_PIPELINE_BYTES };

struct definition {
    const char *name;
    const char *value; /* NULL after a fault */
    int line;          /* in [vars], or 0 */
    bool is_ready;
    const char *as_template; /* NULL if it has yet to be quoted */
};

struct scope {
    struct definition *definitions;
    int count;
    struct gi_name_table table;
    struct gi_variable *given;
    int given_count;
    size_t substituted_bytes;
    const struct definition *latest; /* the variable that was last substituted, or NULL */
    bool in_vars;
    bool damaged; /* an unreadable line may have defined any name */
    struct gi_faults *faults;
};

static size_t name_length(const char *chars)
{
    const unsigned char *at = (const unsigned char *)chars;
    while (isalnum(*at) || *at == '_' || *at == '-' || *at >= 0x80)
        at++;
    return (size_t)((const char *)at - chars);
}

bool gi_is_variable_name(const char *chars, size_t length)
{
    return length > 0 && name_length(chars) >= length;
}

static struct definition *find(const struct scope *scope, const char *name)
{
    int index = gi_name_table_get(&scope->table, name);
    return index < 0 ? NULL : &scope->definitions[index];
}

static void define(struct scope *scope, struct definition definition)
{
    gi_name_table_set(&scope->table, definition.name, scope->count);
    *GI_APPEND(scope->definitions, scope->count) = definition;
}

static void mention(struct scope *scope, const char *name)
{
    for (int i = 0; i < scope->given_count; i++) {
        struct gi_variable *variable = &scope->given[i];
        variable->mentioned |= strcasecmp(variable->name, name) == 0;
        variable->speller.typed = variable->name;
        if (!variable->mentioned)
            gi_speller_offer(&variable->speller, name);
    }
}

static void refuse_undefined(struct scope *scope, const char *name, int line)
{
    struct gi_speller speller = { .typed = name };
    for (int i = 0; i < scope->count && gi_faults_merit_hints(scope->faults); i++)
        gi_speller_offer(&speller, scope->definitions[i].name);
    gi_fault(scope->faults, line,
             "undefined variable ${" GI_TYPED "}: set it in [vars], or as " GI_TYPED
             "=VALUE on the command line%s",
             name, name, gi_speller_hint(&speller).chars);
}

/* NULL after a fault. */
static const char *value_of(struct scope *scope, const char *name, int line)
{
    mention(scope, name);
    int index = gi_name_table_get(&scope->table, name);
    if (index >= 0 && scope->definitions[index].is_ready) {
        scope->latest = &scope->definitions[index];
        return scope->latest->value;
    }
    if (index >= 0)
        gi_fault(scope->faults, line,
                 "${" GI_TYPED
                 "} is not defined until line %d; a variable may use only earlier ones",
                 name, scope->definitions[index].line);
    else if (!gi_is_variable_name(name, strlen(name)))
        gi_fault(scope->faults, line, "${" GI_TYPED "} is no variable's name; $$ is a plain dollar",
                 name);
    else if (!scope->damaged)
        refuse_undefined(scope, name, line);
    return NULL;
}

/* A shell-style $name is refused, because it would silently become part of a path. */
static const char *lone_dollar(struct scope *scope, const char *after, int line)
{
    char *name = gi_copy_part(after, name_length(after));
    bool is_variable = find(scope, name);
    if (is_variable) {
        mention(scope, name);
        gi_fault(scope->faults, line, "write ${" GI_TYPED "} for the variable, or $$ for a dollar",
                 name);
    }
    free(name);
    return is_variable ? NULL : "$";
}

/* Moves `at` past a $ expression. Returns its replacement, or NULL. */
static const char *read_dollar(struct scope *scope, const char **at, int line)
{
    const char *after = ++*at;
    if (*after == '$') {
        ++*at;
        return "$";
    }
    if (*after != '{')
        return lone_dollar(scope, after, line);
    *at = strchrnul(after, '}');
    if (!**at) {
        gi_fault(scope->faults, line, "a ${ lacks its closing }; $$ is a plain dollar");
        return NULL;
    }
    char *name = gi_copy_part(after + 1, (size_t)(*at - after - 1));
    const char *value = value_of(scope, gi_trim(name), line);
    free(name);
    ++*at;
    return value;
}

static bool add_value(struct scope *scope, struct gi_text *text, const char *value, int line)
{
    if (scope->substituted_bytes > MAX_SUBSTITUTED_BYTES)
        return false;
    size_t length = strlen(value);
    scope->substituted_bytes += length;
    if (scope->substituted_bytes > MAX_SUBSTITUTED_BYTES)
        return gi_fault(scope->faults, line, "variables make the pipeline longer than %d MiB",
                        MAX_SUBSTITUTED_BYTES >> 20);
    if (text->length + length > GI_MAX_LINE_BYTES)
        return gi_fault(scope->faults, line, "variables make the value longer than %d KiB",
                        GI_MAX_LINE_BYTES >> 10);
    gi_text_add(text, value, length);
    return true;
}

/* A variable's value may hold placeholders, except for ${here}, which is definition 0. */
static void add_to_template(const struct scope *scope, struct gi_text *template, const char *value)
{
    if (scope->latest && scope->latest->as_template)
        gi_text_printf(template, "%s", scope->latest->as_template);
    else
        gi_path_template_quote(template, value, strlen(value), scope->latest != scope->definitions);
}

/* With `keep` false it only looks for mentions, and drops the value. */
static void substitute(struct scope *scope, struct gi_entry *entry, bool keep)
{
    if (!entry->value)
        return;
    struct gi_text text = { 0 }, template = { 0 };
    for (const char *at = entry->value; *at;) {
        size_t plain = strcspn(at, "$");
        gi_text_add(&text, at, plain);
        if (scope->in_vars)
            gi_path_template_quote(&template, at, plain, true);
        else
            gi_text_add(&template, at, plain);
        at += plain;
        if (!*at)
            break;
        scope->latest = NULL;
        const char *value = read_dollar(scope, &at, entry->line);
        keep = keep && value && add_value(scope, &text, value, entry->line);
        if (keep)
            add_to_template(scope, &template, value);
    }
    free(entry->value);
    entry->value = keep ? gi_text_take(&text) : NULL;
    entry->as_template = keep ? gi_text_take(&template) : NULL;
    free(text.chars);
    free(template.chars);
}

static void declare(struct scope *scope, const struct gi_entry *entry)
{
    mention(scope, entry->key);
    struct definition *earlier = find(scope, entry->key);
    if (!gi_is_variable_name(entry->key, strlen(entry->key)))
        gi_fault(scope->faults, entry->line,
                 "'%s' is no variable's name: use letters, digits, _ and -", entry->key);
    else if (strcasecmp(entry->key, "here") == 0)
        gi_fault(scope->faults, entry->line, "${here} is built in: it is the pipeline's folder");
    else if (!earlier)
        define(scope, (struct definition){ .name = entry->key, .line = entry->line });
    else if (earlier->line)
        gi_fault(scope->faults, entry->line, "repeated key %s, first on line %d", entry->key,
                 earlier->line);
    else
        earlier->line = entry->line;
}

static void evaluate(struct scope *scope, struct gi_entry *entry)
{
    int index = gi_name_table_get(&scope->table, entry->key);
    bool is_needed = index >= 0 && !scope->definitions[index].is_ready;
    scope->faults->muted = !is_needed;
    substitute(scope, entry, is_needed);
    scope->faults->muted = false;
    if (is_needed) {
        struct definition *definition = &scope->definitions[index];
        definition->value = entry->value;
        definition->as_template = entry->as_template;
        definition->is_ready = true;
    }
}

enum pass { DECLARE_VARS, EVALUATE_VARS, FILL_STEPS, PASSES };

static void visit(struct scope *scope, struct gi_section *section, enum pass pass)
{
    if (gi_section_is_vars(section) == (pass == FILL_STEPS))
        return;
    scope->faults->section = section->name;
    scope->in_vars = pass != FILL_STEPS;
    scope->damaged |= pass == DECLARE_VARS && section->damaged;
    for (int i = 0; i < section->entry_count; i++) {
        if (pass == DECLARE_VARS)
            declare(scope, &section->entries[i]);
        else if (pass == EVALUATE_VARS)
            evaluate(scope, &section->entries[i]);
        else
            substitute(scope, &section->entries[i], true);
    }
    scope->faults->section = NULL;
}

void gi_substitute_variables(struct gi_document *document, const char *here,
                             struct gi_variable *given, int given_count, struct gi_faults *faults)
{
    struct scope scope = { .given = given, .given_count = given_count, .faults = faults };
    define(&scope, (struct definition){ .name = "here", .value = here, .is_ready = true });
    for (int i = 0; i < given_count; i++)
        define(&scope, (struct definition){ given[i].name, given[i].value, .is_ready = true });
    for (enum pass pass = 0; pass < PASSES; pass++)
        for (int i = 0; i < document->section_count; i++)
            visit(&scope, &document->sections[i], pass);
    gi_name_table_free(&scope.table);
    free(scope.definitions);
}
