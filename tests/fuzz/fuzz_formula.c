/* Any bytes as a formula, and as select's condition. One that passes must also lower to a graph. */
#include <stdlib.h>

#include "core/base/text.h"
#include "core/graph/graph.h"
#include "core/pipeline/parse.h"

static void lower(const struct gi_pipeline *pipeline)
{
    static struct gi_page page = { .shape = { 3, 2, 1 } };
    struct gi_frame frames[] = { { .shape = page.shape }, { .shape = page.shape } };
    struct gi_input file = { .image = { .path = "a.tif", .pages = &page, .page_count = 1 },
                             .args = pipeline->steps->args };
    struct gi_source source = {
        .args = file.args, .frames = frames, .frame_count = 2, .is_series = true
    };
    struct gi_failures failures = { 0 };
    struct gi_error err;
    gi_fields_declare(file.args, NULL, &source.fields, &err);
    gi_file_fields_from_path(NULL, file.image.path, &file.fields);
    struct gi_inputs inputs = {
        .files = &file, .file_count = 1, .sources = &source, .failures = &failures
    };
    struct gi_graph graph;
    struct gi_messages warnings = { 0 };
    if (!gi_graph_build(pipeline, &inputs, &graph, &warnings, &err) && err.status != GI_BAD_FILE)
        abort(); /* only a field may be missing, or no number */
    gi_fields_free(&source.fields);
    gi_file_fields_free(&file.fields);
    gi_graph_free(&graph);
    gi_messages_free(&warnings);
}

static void try_step(const char *step, char *formula)
{
    char *text = gi_sprintf("[a]\nop = load\npath = a.tif\n[first]\nop = save\npath = a.tif\n"
                            "%s = ${formula}\n[save]\npath = b.tif\n",
                            step);
    struct gi_variable variable = { .name = "formula", .value = formula };
    struct gi_pipeline pipeline;
    struct gi_messages errors = { 0 };
    if (gi_pipeline_parse("p.ini", text, strlen(text), &variable, 1, &pipeline, &errors) == GI_OK)
        lower(&pipeline);
    gi_messages_free(&errors);
    gi_pipeline_free(&pipeline);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *formula = gi_copy_part((const char *)data, size);
    try_step("[expr]\nexpr", formula);
    try_step("[select]\nwhere", formula);
    free(formula);
    return 0;
}
