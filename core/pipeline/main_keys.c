#include "core/pipeline/main_keys.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/pipeline.h"
#include "core/pipeline/scan.h"
#include "core/pipeline/values.h"

static const struct gi_param *find_param(const struct gi_param *params, const char *key)
{
    for (const struct gi_param *param = params; param && param->name; param++)
        if (strcasecmp(param->name, key) == 0)
            return param;
    return NULL;
}

const struct gi_param *gi_op_param(const struct gi_op *op, const char *key)
{
    const struct gi_param *param = find_param(op->params, key);
    return param || !gi_op_pairs(op) ? param : find_param(gi_pairing_params, key);
}

bool gi_op_has_key(const struct gi_op *op, const char *key)
{
    return gi_op_param(op, key) || (op->max_inputs > 0 && strcasecmp(key, "in") == 0) ||
           (!gi_op_writes(op) && strcasecmp(key, "out") == 0);
}

const struct gi_param *gi_op_table_param(const struct gi_op *op)
{
    for (const struct gi_param *param = op->params; param && param->name; param++)
        if (param->writes)
            return param;
    return NULL;
}

/* A table's path is given by -o. */
bool gi_param_is_main(const struct gi_param *param)
{
    return param->is_main || (param->required && !param->writes);
}

bool gi_param_offers(const struct gi_param *param, const char *word)
{
    for (int i = 0; param && param->choices && param->choices[i]; i++)
        if (strcasecmp(param->choices[i], word) == 0)
            return true;
    return false;
}

static bool takes_value(const struct gi_op *op, const struct gi_param *param, const char *value)
{
    double number;
    switch (param->type) {
    case GI_PARAM_IMAGE:
    case GI_PARAM_IMAGES:
        return !gi_parse_number(value, &number);
    case GI_PARAM_MATRIX:
    case GI_PARAM_RESULT:
    case GI_PARAM_FORMULA:
    case GI_PARAM_CONDITION:
        return true;
    default:
        break;
    }
    struct gi_error err;
    void *args = gi_alloc(1, op->args_size);
    bool ok = gi_value_parse(param, value, args, &err);
    gi_value_free(param, args);
    free(args);
    return ok;
}

const struct gi_param *gi_main_key_for(const struct gi_op *op, const struct gi_section *section,
                                       const char *value)
{
    const struct gi_param *first = NULL, *image = NULL;
    for (const struct gi_param *param = op->params; param && param->name; param++) {
        if (!gi_param_is_main(param) || gi_section_find(section, param->name))
            continue;
        first = first ? first : param;
        if (!takes_value(op, param, value))
            continue;
        if (param->type != GI_PARAM_IMAGE)
            return param;
        image = image ? image : param; /* nearly any word could be an image, so these come last */
    }
    return image ? image : first;
}

static void list_params(struct gi_text *text, const struct gi_param *params,
                        const struct gi_section *section)
{
    static const char *const truths[] = { "true", "false", NULL };
    for (const struct gi_param *param = params; param && param->name; param++) {
        const char *const *choices = param->type == GI_PARAM_BOOL ? truths : param->choices;
        if (gi_section_find(section, param->name))
            continue;
        gi_text_printf(text, "%s=\n", param->name);
        for (; choices && *choices; choices++) {
            gi_text_printf(text, "%s=%s\n", param->name, *choices);
            if (gi_param_is_main(param))
                gi_text_printf(text, "%s\n", *choices);
        }
    }
}

void gi_list_open_keys(struct gi_text *text, const struct gi_op *op,
                       const struct gi_section *section)
{
    list_params(text, op->params, section);
    if (gi_op_pairs(op))
        list_params(text, gi_pairing_params, section);
}

char *gi_op_usage(const struct gi_op *op)
{
    struct gi_text usage = { 0 };
    gi_text_add_string(&usage, op->name);
    if (op->max_inputs > 1)
        gi_text_printf(&usage, " OPERAND%s", op->max_inputs > 2 ? "..." : "");
    for (const struct gi_param *param = op->params; param && param->name; param++)
        if (gi_param_is_main(param))
            gi_text_printf(&usage, param->required ? " %s" : " [%s]", param->name);
    for (char *at = usage.chars + strlen(op->name); *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return gi_text_take(&usage);
}
