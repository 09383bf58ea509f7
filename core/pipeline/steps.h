/* Sections as steps, checked against the descriptors of their operations. */
#ifndef GI_CORE_PIPELINE_STEPS_H
#define GI_CORE_PIPELINE_STEPS_H

#include "core/pipeline/entries.h"
#include "core/pipeline/pipeline.h"

/* Adds the steps and symbols to the pipeline. After a fault, the pipeline can only be freed. */
void gi_steps_build(const struct gi_document *document, struct gi_pipeline *pipeline,
                    struct gi_faults *faults);

#endif
