/* Reads a pipeline's text into validated steps. */
#ifndef GI_CORE_PIPELINE_PARSE_H
#define GI_CORE_PIPELINE_PARSE_H

#include "core/pipeline/pipeline.h"
#include "core/pipeline/variables.h"

/* Reads the file, or standard input for "-". Every fault goes to `errors`, in line order, as
 * "FILE:LINE: [step] cause". Call gi_pipeline_free even after a failure. */
enum gi_status gi_pipeline_load(const char *path, struct gi_variable *variables, int variable_count,
                                struct gi_pipeline *pipeline, struct gi_messages *errors);
/* Likewise for a file's bytes. `path` serves only messages and ${here}. */
enum gi_status gi_pipeline_parse(const char *path, const void *bytes, size_t size,
                                 struct gi_variable *variables, int variable_count,
                                 struct gi_pipeline *pipeline, struct gi_messages *errors);

#endif
