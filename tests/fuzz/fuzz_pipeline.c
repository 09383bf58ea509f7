/* Any bytes as a pipeline file. */
#include <assert.h>

#include "core/pipeline/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gi_variable variable = { .name = "data", .value = "a{b} ${c}; {stem}" };
    struct gi_pipeline pipeline;
    struct gi_messages errors = { 0 };
    enum gi_status status =
        gi_pipeline_parse("{x}/p.ini", data, size, &variable, 1, &pipeline, &errors);
    assert((status == GI_OK) == (errors.count == 0));
    gi_messages_free(&errors);
    gi_pipeline_free(&pipeline);
    return 0;
}
