/* Writes sections and entries as the text of a pipeline file. */
#ifndef GI_CORE_PIPELINE_PRINT_DOCUMENT_H
#define GI_CORE_PIPELINE_PRINT_DOCUMENT_H

#include "core/pipeline/entries.h"

/* The values hold no variables. One that would not read back the same is a fault. The caller frees
 * the text. */
char *gi_document_print(const struct gi_document *document, struct gi_faults *faults);

#endif
