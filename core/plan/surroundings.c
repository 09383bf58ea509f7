#include "core/plan/surroundings.h"

#include "core/base/memory.h"
#include "core/base/system.h"
#include "core/fs/sidecars.h"
#include "core/plan/budget.h"
#include "core/plan/describe.h"

struct stale_files {
    struct gi_sidecar_finder finder;
    struct gi_file_tally tally;
    char *first_path;
};

static void add_sidecars(struct stale_files *stale, const char *image)
{
    static const enum gi_sidecar kinds[] = { GI_SIDECAR_OVERVIEWS, GI_SIDECAR_AUX,
                                             GI_SIDECAR_MASK };
    for (size_t i = 0; i < GI_COUNT(kinds); i++) {
        char *path = gi_find_sidecar(&stale->finder, image, kinds[i]);
        if (path)
            gi_file_tally_add(&stale->tally, path);
        if (stale->first_path)
            free(path);
        else
            stale->first_path = path;
    }
}

static void warn_of_stale_sidecars(const struct gi_plan *plan, struct gi_messages *warnings)
{
    const struct gi_pipeline *pipeline = plan->pipeline;
    struct stale_files *stale = GI_NEW(struct stale_files, (size_t)pipeline->step_count);
    for (const struct gi_output *output = plan->outputs.all;
         output < plan->outputs.all + plan->outputs.count; output++)
        if (output->state == GI_OUTPUT_DUE && !output->layout.format->table)
            add_sidecars(&stale[output->sink->step], output->path);
    for (int step = 0; step < pipeline->step_count; step++) {
        gi_messages_add_tally(warnings, pipeline->steps[step].name, &stale[step].tally,
                              "left from an earlier output, so GDAL would show old pixels or "
                              "metadata; delete or remake such files");
        free(stale[step].first_path);
        gi_recent_folders_free(&stale[step].finder.folders);
    }
    free(stale);
}

void gi_warn_of_surroundings(const struct gi_plan *plan, struct gi_messages *warnings)
{
    const struct gi_settings *settings = plan->settings;
    if (settings->purpose != GI_PURPOSE_CHECK)
        warn_of_stale_sidecars(plan, warnings);
    uint64_t held = gi_plan_materialized_bytes(plan);
    if (held > settings->memory_bytes && gi_is_ram_disk(settings->scratch_folder))
        gi_messages_add(
            warnings,
            "%s is a RAM disk, so %s or more of scratch data come on top of --memory; --scratch "
            "can name a folder on a disk",
            settings->scratch_folder,
            gi_size_label(held - gi_budget(settings->memory_bytes, GI_BUDGET_FRAMES)).chars);
}
