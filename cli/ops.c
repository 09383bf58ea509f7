/* gpuimg ops: the manual of operations, from their descriptors. */
#include <stdio.h>

#include "cli/cli.h"
#include "core/base/memory.h"
#include "core/pipeline/main_keys.h"
#include "core/pipeline/values.h"

struct key {
    struct gi_param param;
    const char *type;
    char *form;
};

struct keys {
    struct key *items;
    int count;
};

static void add_in(struct keys *keys, const struct gi_op *op)
{
    bool required = op->min_inputs > 1;
    struct gi_param in = { .name = "in", .required = required };
    in.help = required ? "the operands, separated by commas"
                       : "by default, the image that the nearest earlier step made or changed";
    char *count = gi_operand_count_text(op);
    char *form = gi_sprintf("%s image%s%s", count, gi_plural((uint64_t)op->max_inputs),
                            op->takes_numbers ? " or numbers" : "");
    *GI_APPEND(keys->items, keys->count) = (struct key){ in, "operands", form };
    free(count);
}

static struct keys list_keys(const struct gi_op *op)
{
    struct keys keys = { 0 };
    if (op->max_inputs > 0)
        add_in(&keys, op);
    bool changes_image = false;
    for (const struct gi_param *param = op->params; param && param->name; param++) {
        *GI_APPEND(keys.items, keys.count) =
            (struct key){ *param, gi_value_type_name(param), gi_value_form(param) };
        changes_image |= param->changes_image;
    }
    for (const struct gi_param *param = gi_pairing_params; gi_op_pairs(op) && param->name; param++)
        *GI_APPEND(keys.items, keys.count) =
            (struct key){ *param, gi_value_type_name(param), gi_value_form(param) };
    struct gi_param out = { .name = "out" };
    out.help = changes_image
                   ? "the result's name; by default the changed image's, else the section's"
                   : "the result's name; by default the section's";
    if (!gi_op_writes(op))
        *GI_APPEND(keys.items, keys.count) =
            (struct key){ out, "name", gi_copy("a new or existing image's name") };
    return keys;
}

static void free_keys(struct keys keys)
{
    for (int i = 0; i < keys.count; i++)
        free(keys.items[i].form);
    free(keys.items);
}

void cli_print_op(const struct gi_op *op)
{
    char *usage = gi_op_usage(op);
    printf("%s: %s\n", op->name, op->summary);
    if (op->role != GI_ROLE_LOAD && op->role != GI_ROLE_SAVE)
        printf("In one line: gpuimg apply INPUT... %s [KEY=VALUE...] -o OUTPUT\n", usage);
    free(usage);
    printf("\nKeys:\n");
    struct keys keys = list_keys(op);
    for (int i = 0; i < keys.count; i++) {
        const struct gi_param *param = &keys.items[i].param;
        printf("  %-14s %s", param->name, keys.items[i].form);
        if (param->required)
            printf(" (required)");
        else if (param->default_value)
            printf(" (default: %s)", param->default_value);
        printf("\n  %-14s %s\n", "", param->help);
    }
    free_keys(keys);
    printf("\nExample:\n%s", op->example);
}

static void add_key_json(struct gi_json *json, const struct key *key)
{
    const struct gi_param *param = &key->param;
    gi_json_object(json, NULL);
    gi_json_string(json, "name", param->name);
    gi_json_string(json, "type", key->type);
    gi_json_string(json, "form", key->form);
    gi_json_bool(json, "required", param->required);
    gi_json_bool(json, "main", gi_param_is_main(param));
    gi_json_string(json, "default", param->default_value);
    if (gi_value_is_bounded(param)) {
        gi_json_number(json, "min", param->min);
        gi_json_number(json, "max", param->max);
    }
    if (param->choices) {
        gi_json_array(json, "choices");
        for (int i = 0; param->choices[i]; i++)
            gi_json_string(json, NULL, param->choices[i]);
        gi_json_close(json);
    }
    gi_json_string(json, "help", param->help);
    gi_json_close(json);
}

static void add_op_json(struct gi_json *json, const struct gi_op *op)
{
    gi_json_object(json, NULL);
    gi_json_string(json, "name", op->name);
    gi_json_string(json, "summary", op->summary);
    char *usage = gi_op_usage(op);
    gi_json_string(json, "usage", usage);
    free(usage);
    gi_json_array(json, "keys");
    struct keys keys = list_keys(op);
    for (int i = 0; i < keys.count; i++)
        add_key_json(json, &keys.items[i]);
    free_keys(keys);
    gi_json_close(json);
    gi_json_string(json, "example", op->example);
    gi_json_close(json);
}

/* One operation, or all if it is NULL. */
static void print_json(const struct gi_op *only)
{
    struct gi_json json = { 0 };
    if (only) {
        add_op_json(&json, only);
    } else {
        gi_json_object(&json, NULL);
        gi_json_array(&json, "ops");
        for (const struct gi_op *const *op = gi_ops; *op; op++)
            add_op_json(&json, *op);
        gi_json_close(&json);
        gi_json_close(&json);
    }
    cli_print_json(&json);
}

int cli_ops(struct cli_options *options)
{
    const struct gi_op *only = NULL;
    struct gi_error err;
    if (options->operand_count > 0 && !(only = gi_op_find(options->operands[0], &err)))
        return cli_print_error(&err);
    if (options->json)
        print_json(only);
    else if (only)
        cli_print_op(only);
    else
        for (const struct gi_op *const *op = gi_ops; *op; op++)
            printf("%-12s %s\n", (*op)->name, (*op)->summary);
    return GI_OK;
}
