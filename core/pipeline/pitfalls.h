/* Warns of valid lines that probably do not mean what their writer thinks. */
#ifndef GI_CORE_PIPELINE_PITFALLS_H
#define GI_CORE_PIPELINE_PITFALLS_H

#include "core/pipeline/entries.h"
#include "core/pipeline/pipeline.h"

/* Adds to the warnings of a pipeline that has no faults. */
void gi_find_pitfalls(const struct gi_document *document, struct gi_pipeline *pipeline);

#endif
