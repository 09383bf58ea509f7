/* Decides, from the records in the output folders, what a run has yet to do. */
#ifndef GI_CORE_RESUME_RESUME_H
#define GI_CORE_RESUME_RESUME_H

#include "core/resume/transaction.h"

/* Computes the outputs' fingerprints, and refuses inputs that are the pipeline's own outputs. Under
 * --resume it also sets the outputs' states, and removes dead runs' temporary files. */
bool gi_resume_review(struct gi_plan *plan, struct gi_transaction *transaction,
                      struct gi_messages *warnings, struct gi_error *err);

#endif
