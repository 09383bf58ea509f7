/* ${name}, from the command line or from [vars]. */
#ifndef GI_CORE_PIPELINE_VARIABLES_H
#define GI_CORE_PIPELINE_VARIABLES_H

#include "core/pipeline/entries.h"
#include "core/pipeline/pipeline.h"

/* Substitutes variables in every value of the document, and marks those of `given` it mentions. */
void gi_substitute_variables(struct gi_document *document, const char *here,
                             struct gi_variable *given, int given_count, struct gi_faults *faults);

#endif
