#include "core/plan/surroundings.h"
#include "core/resume/resume.h"
#include "core/run/cuda_start.h"
#include "core/run/run.h"
#include "core/run/warnings.h"

#include <stdlib.h>

static bool inputs_have_changed(const struct gi_plan *plan)
{
    for (int file = 0; file < plan->inputs.file_count; file++) {
        const struct gi_image_file *image = &plan->inputs.files[file].image;
        struct gi_file_identity now;
        if (plan->outputs.replacing[file] >= 0 && gi_file_identify(image->path, &now) &&
            memcmp(&now, &image->identity, sizeof now) != 0)
            return true;
    }
    return false;
}

static bool resolve(const struct gi_pipeline *pipeline, const struct gi_settings *settings,
                    struct gi_run *run, struct gi_error *err)
{
    gi_transaction_close(&run->transaction);
    gi_plan_free(&run->plan);
    gi_messages_free(&run->outcome.warnings);
    gi_failures_free(&run->outcome.failures);
    if (!gi_plan_resolve(pipeline, settings, &run->plan, &run->outcome.warnings,
                         &run->outcome.failures, err))
        return false;
    if (settings->purpose == GI_PURPOSE_RUN)
        gi_transaction_open(&run->transaction, &run->plan);
    return true;
}

/* The plan says which inputs to lock. The run that held them may have replaced them, and then the
 * plan is made again. */
static bool resolve_under_locks(const struct gi_pipeline *pipeline,
                                const struct gi_settings *settings, struct gi_run *run,
                                struct gi_error *err)
{
    do {
        if (!resolve(pipeline, settings, run, err))
            return false;
        if (settings->purpose != GI_PURPOSE_RUN ||
            gi_input_locks_cover(&run->input_locks, &run->transaction))
            return true;
        if (!gi_input_locks_take(&run->input_locks, &run->transaction, err))
            return false;
    } while (inputs_have_changed(&run->plan));
    return true;
}

bool gi_run_prepare(const struct gi_pipeline *pipeline, const struct gi_settings *settings,
                    struct gi_run *run)
{
    *run = (struct gi_run){ 0 };
    gi_cuda_prepare();
    if (settings->device == GI_DEVICE_CUDA)
        gi_cuda_start(settings->gpu);
    struct gi_error err;
    bool ok = resolve_under_locks(pipeline, settings, run, &err) &&
              (settings->purpose != GI_PURPOSE_RUN ||
               gi_resume_review(&run->plan, &run->transaction, &run->outcome.warnings, &err)) &&
              gi_plan_compile(&run->plan, &err) &&
              gi_check_strictly(settings, &run->outcome.warnings, &err);
    if (ok)
        gi_warn_of_surroundings(&run->plan, &run->outcome.warnings);
    else
        gi_failures_add(&run->outcome.failures, NULL, &err);
    return ok;
}

void gi_outcome_free(struct gi_outcome *outcome)
{
    gi_failures_free(&outcome->failures);
    gi_messages_free(&outcome->warnings);
    for (int i = 0; i < outcome->output_count; i++)
        free(outcome->outputs[i].ranges);
    free(outcome->outputs);
}

void gi_run_free(struct gi_run *run)
{
    gi_input_locks_release(&run->input_locks);
    gi_transaction_close(&run->transaction);
    gi_plan_free(&run->plan);
    gi_outcome_free(&run->outcome);
}
