#include "cli/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/signals.h"
#include "core/formats/registry.h"

static const char *const phase_names[GI_PHASES] = { "read", "compute", "write", "wait" };

enum fate { WRITTEN, UP_TO_DATE, NOT_MADE, FATES };
static const char *const fate_names[FATES] = { "written", "up_to_date", "not_made" };

struct totals {
    uint64_t files[FATES], frames, nans, infinities;
};

static enum fate fate_of(const struct gi_run *run, int output)
{
    if (run->outcome.outputs && run->outcome.outputs[output].written)
        return WRITTEN;
    return run->plan.outputs.all[output].state == GI_OUTPUT_UP_TO_DATE ? UP_TO_DATE : NOT_MADE;
}

static struct totals add_up(const struct gi_run *run)
{
    struct totals totals = { 0 };
    for (int i = 0; i < run->plan.outputs.count; i++) {
        totals.files[fate_of(run, i)]++;
        if (fate_of(run, i) != WRITTEN || run->plan.outputs.all[i].layout.format->table)
            continue;
        totals.frames += (uint64_t)run->plan.outputs.all[i].layout.page_count;
        totals.nans += run->outcome.outputs[i].counts[GI_PACKED_NAN];
        totals.infinities += run->outcome.outputs[i].counts[GI_PACKED_INF];
    }
    return totals;
}

static void add_devices(struct gi_text *line, const struct gi_device_outcome *device)
{
    if (device->gpu_tasks == 0)
        gi_text_printf(line, " on the CPU");
    else if (device->cpu_tasks == 0)
        gi_text_printf(line, " on %s", device->gpu_name);
    else
        gi_text_printf(line, " on the CPU and, for %.0f%%, %s",
                       100.0 * (double)device->gpu_tasks /
                           (double)(device->gpu_tasks + device->cpu_tasks),
                       device->gpu_name);
    gi_text_printf(line, " (%s)", device->reason);
}

static void print_times(const struct gi_outcome *outcome, struct cli_timing timing)
{
    fprintf(stderr, "gpuimg: planning %.3f s; then on each of %d thread%s:", timing.planning,
            outcome->device.threads, gi_plural((uint64_t)outcome->device.threads));
    for (int phase = 0; phase < GI_PHASES; phase++)
        fprintf(stderr, "%s %s %.3f s", phase ? "," : "", phase_names[phase],
                outcome->seconds[phase] / outcome->device.threads);
    fprintf(stderr, "; %.0f MB/s\n", (double)outcome->bytes / 1e6 / timing.total);
}

void cli_print_summary(const struct cli_options *options, const struct gi_run *run,
                       struct cli_timing timing)
{
    struct totals totals = add_up(run);
    struct gi_text line = { 0 };
    if (options->verbose)
        print_times(&run->outcome, timing);
    if (options->settings.shard.count > 0)
        gi_text_printf(&line, "shard %d of %d: ", options->settings.shard.index + 1,
                       options->settings.shard.count);
    gi_text_printf(&line, "%swrote %" PRIu64 " frame%s to %" PRIu64 " file%s in %.2f s",
                   cli_caught_signal() ? "interrupted; " : "", totals.frames,
                   gi_plural(totals.frames), totals.files[WRITTEN],
                   gi_plural(totals.files[WRITTEN]), timing.total);
    if (run->plan.jobs.count > 0)
        add_devices(&line, &run->outcome.device);
    gi_text_printf(&line, "; %" PRIu64 " NaN, %" PRIu64 " Inf", totals.nans, totals.infinities);
    if (totals.files[UP_TO_DATE] > 0)
        gi_text_printf(&line, "; %" PRIu64 " up to date", totals.files[UP_TO_DATE]);
    if (totals.files[NOT_MADE] > 0)
        gi_text_printf(&line, "; %" PRIu64 " not made", totals.files[NOT_MADE]);
    cli_print_line(stderr, "gpuimg: ", line.chars);
    free(line.chars);
}

static void report_device(struct gi_json *json, const struct gi_settings *settings,
                          const struct gi_device_outcome *device)
{
    static const char *const names[] = { NULL, "cpu", "cuda", "cpu+cuda" };
    uint64_t tasks = device->cpu_tasks + device->gpu_tasks;
    gi_json_string(json, "device", names[(device->cpu_tasks > 0) + 2 * (device->gpu_tasks > 0)]);
    gi_json_string(json, "device_reason", device->reason[0] ? device->reason : NULL);
    gi_json_string(json, "gpu", device->gpu_tasks ? device->gpu_name : NULL);
    gi_json_number(json, "gpu_share", (double)device->gpu_tasks / (double)GI_MAX(tasks, 1));
    gi_json_string(json, "simd", gi_simd_names[settings->simd]);
    gi_json_int(json, "threads", device->threads);
}

static void report_ranges(struct gi_json *json, const struct gi_output_outcome *output)
{
    gi_json_array(json, "ranges");
    for (const struct gi_used_range *range = output->ranges;
         range < output->ranges + output->range_count; range++) {
        gi_json_object(json, NULL);
        gi_json_int(json, "page", range->page);
        if (range->channel >= 0)
            gi_json_int(json, "channel", range->channel);
        gi_json_number(json, "low", range->low);
        gi_json_number(json, "high", range->high);
        gi_json_close(json);
    }
    gi_json_close(json);
}

static void report_outputs(struct gi_json *json, const struct gi_run *run)
{
    struct totals totals = add_up(run);
    gi_json_int(json, "frames", (int64_t)totals.frames);
    gi_json_int(json, "nan_count", (int64_t)totals.nans);
    gi_json_int(json, "inf_count", (int64_t)totals.infinities);
    gi_json_array(json, "outputs");
    for (int i = 0; i < run->plan.outputs.count; i++) {
        const struct gi_output *output = &run->plan.outputs.all[i];
        gi_json_object(json, NULL);
        gi_json_string(json, "path", output->path);
        gi_json_string(json, "step", run->plan.pipeline->steps[output->sink->step].name);
        gi_json_int(json, "frames", output->layout.page_count);
        gi_json_string(json, "status", fate_names[fate_of(run, i)]);
        if (fate_of(run, i) == WRITTEN && run->outcome.outputs[i].range_count > 0)
            report_ranges(json, &run->outcome.outputs[i]);
        gi_json_close(json);
    }
    gi_json_close(json);
}

static void report_troubles(struct gi_json *json, const struct gi_outcome *outcome)
{
    gi_json_array(json, "warnings");
    for (size_t i = 0; i < outcome->warnings.count; i++)
        gi_json_string(json, NULL, outcome->warnings.lines[i]);
    gi_json_close(json);
    gi_json_array(json, "failures");
    for (size_t i = 0; i < outcome->failures.count; i++) {
        gi_json_object(json, NULL);
        gi_json_string(json, "file", outcome->failures.all[i].file);
        gi_json_string(json, "cause", outcome->failures.all[i].cause);
        gi_json_close(json);
    }
    gi_json_close(json);
}

bool cli_write_report(const struct cli_options *options, const struct gi_run *run,
                      struct cli_timing timing, struct gi_error *err)
{
    const struct gi_outcome *outcome = &run->outcome;
    struct gi_json json = { 0 };
    int signal_number = cli_caught_signal();
    gi_json_object(&json, NULL);
    gi_json_string(&json, "version", GI_VERSION);
    gi_json_string(&json, "pipeline", options->line.command ? NULL : options->operands[0]);
    gi_json_int(&json, "exit_code",
                signal_number ? 128 + signal_number : (int)outcome->failures.status);
    gi_json_int(&json, "shard", options->settings.shard.index + 1);
    gi_json_int(&json, "shard_count", GI_MAX(options->settings.shard.count, 1));
    report_device(&json, &options->settings, &outcome->device);
    gi_json_object(&json, "seconds");
    gi_json_number(&json, "total", timing.total);
    gi_json_number(&json, "plan", timing.planning);
    for (int phase = 0; phase < GI_PHASES; phase++)
        gi_json_number(&json, phase_names[phase],
                       outcome->seconds[phase] / GI_MAX(outcome->device.threads, 1));
    gi_json_close(&json);
    gi_json_int(&json, "bytes", (int64_t)outcome->bytes);
    report_outputs(&json, run);
    report_troubles(&json, outcome);
    gi_json_close(&json);
    if (gi_is_standard_output(options->report_path)) {
        cli_print_json(&json);
        return true;
    }
    bool ok = gi_write_file(options->report_path, json.text.chars, json.text.length, err);
    free(json.text.chars);
    return ok;
}
