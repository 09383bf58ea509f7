#include "core/pipeline/field_keys.h"

#include <strings.h>

#include "core/pipeline/path_template.h"

static bool check_name(const struct gi_scope *scope, const struct gi_param *param, const char *name,
                       bool is_alone, struct gi_error *err)
{
    for (int i = 0; is_alone && param->choices && param->choices[i]; i++)
        if (strcasecmp(name, param->choices[i]) == 0)
            return true;
    return gi_scope_check_field(scope, name, err) || gi_error_wrap(err, "%s:", param->name);
}

bool gi_check_field_key(const struct gi_scope *scope, const struct gi_param *param,
                        const void *args, struct gi_error *err)
{
    const void *value = (const char *)args + param->offset;
    if (param->type == GI_PARAM_TEMPLATE && !scope->field_lost) {
        const char *template = *(const char *const *)value;
        return gi_path_template_check(template, &scope->fields, err) ||
               gi_error_wrap(err, "%s = " GI_TYPED ":", param->name, template);
    }
    if (!param->names_fields)
        return true;
    if (param->type == GI_PARAM_NAME)
        return check_name(scope, param, *(const char *const *)value, true, err);
    const struct gi_names *names = value;
    for (int i = 0; i < names->count; i++)
        if (!check_name(scope, param, names->all[i].name, names->count == 1, err))
            return false;
    return true;
}
