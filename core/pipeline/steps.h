/* Sections as steps, checked against the descriptors of their operations. */
#ifndef GI_CORE_PIPELINE_STEPS_H
#define GI_CORE_PIPELINE_STEPS_H

#include "core/pipeline/entries.h"
#include "core/pipeline/pipeline.h"

/* Adds the steps and images to the pipeline. After a fault they are fit only to be freed. */
void gi_steps_build(const struct gi_document *document, struct gi_pipeline *pipeline,
                    struct gi_faults *faults);
void gi_step_free(struct gi_step *step);

/* The line of `key`, or the section's if that is NULL or was not typed. */
int gi_step_line(const struct gi_step *step, const char *key);

#endif
