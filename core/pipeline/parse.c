#include "core/pipeline/parse.h"

#include <stdio.h>

#include "core/base/decode.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/pitfalls.h"
#include "core/pipeline/steps.h"

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

static const char *source_name(const char *path)
{
    return is_standard_input(path) ? "<stdin>" : path;
}

static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return gi_copy(".");
    return gi_copy_part(path, slash == path ? 1 : (size_t)(slash - path));
}

/* For a pipeline that could not be read to its end, and so may mention any variable. */
static void mark_all_mentioned(struct gi_variable *variables, int variable_count)
{
    for (int i = 0; i < variable_count; i++)
        variables[i].mentioned = true;
}

enum gi_status gi_pipeline_parse(const char *path, const void *bytes, size_t size,
                                 struct gi_variable *variables, int variable_count,
                                 struct gi_pipeline *pipeline, struct gi_messages *errors)
{
    *pipeline = (struct gi_pipeline){ gi_copy(source_name(path)), .folder = folder_of(path) };
    struct gi_faults faults = { .source = pipeline->source };
    const char *cause;
    char *text = NULL;
    if (size > GI_MAX_PIPELINE_BYTES)
        gi_fault(&faults, 0, "the file is larger than a pipeline's limit of %d MiB",
                 GI_MAX_PIPELINE_BYTES >> 20);
    else if (!(text = gi_decode_text(bytes, size, &cause)))
        gi_fault(&faults, 0, "this is not a pipeline: %s", cause);

    struct gi_document document = { 0 };
    if (text && gi_document_read(text, &document, &faults)) {
        gi_substitute_variables(&document, pipeline->folder, variables, variable_count, &faults);
        gi_steps_build(&document, pipeline, &faults);
        if (faults.count == 0)
            gi_find_pitfalls(&document, pipeline);
    } else {
        mark_all_mentioned(variables, variable_count);
    }
    gi_document_free(&document);
    free(text);
    return gi_faults_report(&faults, errors);
}

/* Reads up to `*size` bytes, and sets it to how many there were. */
static bool read_start(const char *path, char *bytes, size_t *size, struct gi_error *err)
{
    FILE *file = is_standard_input(path) ? stdin : fopen(path, "rbe");
    if (!file)
        return gi_fail_errno(err, path, "open the pipeline");
    *size = fread(bytes, 1, *size, file);
    bool ok = !ferror(file) || gi_fail_errno(err, source_name(path), "read the pipeline");
    if (!is_standard_input(path))
        fclose(file);
    return ok;
}

enum gi_status gi_pipeline_load(const char *path, struct gi_variable *variables, int variable_count,
                                struct gi_pipeline *pipeline, struct gi_messages *errors)
{
    size_t size = GI_MAX_PIPELINE_BYTES + 1;
    char *bytes = GI_NEW(char, size);
    struct gi_error err;
    enum gi_status status;
    if (read_start(path, bytes, &size, &err)) {
        status = gi_pipeline_parse(path, bytes, size, variables, variable_count, pipeline, errors);
    } else {
        *pipeline = (struct gi_pipeline){ 0 };
        mark_all_mentioned(variables, variable_count);
        gi_messages_add(errors, "%s", err.text);
        status = err.status;
    }
    free(bytes);
    return status;
}
