/* ${name}, from the command line or from [vars]. */
#ifndef GI_CORE_PIPELINE_VARIABLES_H
#define GI_CORE_PIPELINE_VARIABLES_H

#include "core/base/spelling.h"
#include "core/pipeline/entries.h"

/* A NAME=VALUE of the command line. */
struct gi_variable {
    const char *name, *value;
    bool mentioned;            /* set if a pipeline uses it; the caller reports unused variables */
    struct gi_speller speller; /* start it zeroed; it finds the most similar name in the pipeline */
};

/* Letters, digits, _ and -. */
bool gi_is_variable_name(const char *chars, size_t length);

/* Substitutes variables in every value of the document, and marks those of `given` it mentions. */
void gi_substitute_variables(struct gi_document *document, const char *here,
                             struct gi_variable *given, int given_count, struct gi_faults *faults);

#endif
