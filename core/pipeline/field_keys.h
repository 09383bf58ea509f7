/* Checks that the keys of a step name only fields that an earlier load may give. */
#ifndef GI_CORE_PIPELINE_FIELD_KEYS_H
#define GI_CORE_PIPELINE_FIELD_KEYS_H

#include "core/pipeline/scope.h"

/* `args` holds the key's parsed value. */
bool gi_check_field_key(const struct gi_scope *scope, const struct gi_param *param,
                        const void *args, struct gi_error *err);

#endif
