/* Any bytes as a path template, and as a name that must stay text in one. */
#include <assert.h>
#include <stdlib.h>

#include "core/base/text.h"
#include "core/pipeline/path_template.h"

static const struct gi_path_fields fields = { "day/{a}.b.tif", .page = 3, .index = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *typed = gi_copy_part((const char *)data, size);
    struct gi_error err;
    if (gi_path_template_check(typed, NULL, &err)) {
        const char *rest;
        char *path = gi_path_template_fill(typed, &fields);
        assert(gi_path_template_matches(typed, path));
        free(gi_path_template_folder(typed, &rest));
        free(path);
    }
    struct gi_text quoted = { 0 };
    gi_path_template_quote(&quoted, typed, strlen(typed), false);
    char *template = gi_text_take(&quoted), *path = gi_path_template_fill(template, &fields);
    assert(strcmp(path, typed) == 0);
    gi_path_template_quote(&quoted, typed, strlen(typed), true);
    free(quoted.chars);
    free(path);
    free(template);
    free(typed);
    return 0;
}
