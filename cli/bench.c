/* gpuimg bench [OP] */
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "core/bench/bench.h"
#include "core/bench/cases.h"
#include "core/bench/frame_cases.h"

static const char *const outcome_names[] = {
    [GI_BENCH_TIMED] = "ok",
    [GI_BENCH_UNAVAILABLE] = "unavailable",
    [GI_BENCH_WRONG] = "wrong",
};

static bool check_op(const char *op, struct gi_error *err)
{
    struct gi_text names = { 0 };
    bool found = gi_bench_frame_case_of(op) != NULL;
    for (const struct gi_bench_case *next = gi_bench_cases; next->label; next++) {
        found |= gi_bench_case_matches(next, op);
        if (next == gi_bench_cases || !gi_bench_case_matches(next - 1, next->op))
            gi_text_printf(&names, "%s%s", names.length ? ", " : "", next->op);
    }
    for (const struct gi_bench_frame_case *next = gi_bench_frame_cases; next->label; next++)
        if (next == gi_bench_frame_case_of(next->op))
            gi_text_printf(&names, ", %s", next->op);
    if (!found)
        gi_error_set(err, GI_BAD_USAGE, "no benchmark for '%s'; choose from %s", op, names.chars);
    free(names.chars);
    return found;
}

/* NaN if the copy was not timed. */
static double fraction_of_copy(const struct gi_bench_report *report, const struct gi_bench_row *row)
{
    const struct gi_bench_row *copy = &report->rows[0];
    return copy->outcome == GI_BENCH_TIMED ? row->bytes_per_second / copy->bytes_per_second
                                           : gi_nan();
}

static void print_table(const struct gi_bench_report *report, const char *gap)
{
    printf("%s%s, %s: %dx%d float32\n", gap, report->device, report->name, report->size.width,
           report->size.height);
    printf("  %-20s %-30s %10s %9s %8s\n", "kernel", "variant", "median ms", "GB/s", "of copy");
    for (int i = 0; i < report->row_count; i++) {
        const struct gi_bench_row *row = &report->rows[i];
        printf("  %-20s %-30s ", row->label, row->variant);
        if (row->outcome == GI_BENCH_TIMED)
            printf("%10.3f %9.1f %7.0f%%\n", row->seconds * 1e3, row->bytes_per_second / 1e9,
                   100 * fraction_of_copy(report, row));
        else
            printf("%s: %s\n", outcome_names[row->outcome], row->reason);
    }
}

static void add_result(struct gi_json *json, const struct gi_bench_report *report,
                       const struct gi_bench_row *row)
{
    gi_json_object(json, NULL);
    gi_json_string(json, "kernel", row->label);
    gi_json_string(json, "op", row->op);
    gi_json_string(json, "variant", row->variant);
    gi_json_string(json, "status", outcome_names[row->outcome]);
    if (row->outcome == GI_BENCH_TIMED) {
        gi_json_int(json, "runs", row->runs);
        gi_json_number(json, "median_ms", row->seconds * 1e3);
        gi_json_number(json, "gb_per_s", row->bytes_per_second / 1e9);
        gi_json_number(json, "share_of_copy", fraction_of_copy(report, row));
    } else {
        gi_json_string(json, "reason", row->reason);
    }
    gi_json_close(json);
}

static void print_json(const struct gi_bench_report *reports, int count)
{
    struct gi_json json = { 0 };
    gi_json_object(&json, NULL);
    gi_json_array(&json, "devices");
    for (const struct gi_bench_report *report = reports; report < reports + count; report++) {
        gi_json_object(&json, NULL);
        gi_json_string(&json, "device", report->device);
        gi_json_string(&json, "name", report->name);
        gi_json_int(&json, "width", report->size.width);
        gi_json_int(&json, "height", report->size.height);
        gi_json_array(&json, "results");
        for (int i = 0; i < report->row_count; i++)
            add_result(&json, report, &report->rows[i]);
        gi_json_close(&json);
        gi_json_close(&json);
    }
    gi_json_close(&json);
    gi_json_close(&json);
    cli_print_json(&json);
}

static bool check_outcomes(const struct gi_bench_report *reports, int count, struct gi_error *err)
{
    for (const struct gi_bench_report *report = reports; report < reports + count; report++)
        for (const struct gi_bench_row *row = report->rows; row < report->rows + report->row_count;
             row++)
            if (row->outcome == GI_BENCH_WRONG)
                return gi_fail(err, GI_DIFFERENT, "%s, %s is wrong on %s: %s", row->label,
                               row->variant, report->device, row->reason);
    return true;
}

static bool wants_gpu(enum gi_device_choice device)
{
    struct gi_error why_none;
    int count = 0;
    return device == GI_DEVICE_CUDA ||
           (device == GI_DEVICE_AUTO && gi_gpu_count(&count, &why_none) && count > 0);
}

static bool bench(const struct cli_options *options, struct gi_error *err)
{
    const char *op = options->operand_count ? options->operands[0] : NULL;
    if (!check_op(op, err))
        return false;

    const struct gi_settings *settings = &options->settings;
    struct gi_bench_report reports[2];
    int count = 0;
    bool ok = true;
    if (settings->device != GI_DEVICE_CUDA)
        ok = gi_bench_run(settings, false, op, options->bench_size, &reports[count++], err);
    if (ok && wants_gpu(settings->device))
        ok = gi_bench_run(settings, true, op, options->bench_size, &reports[count++], err);
    if (ok && options->json)
        print_json(reports, count);
    for (int i = 0; ok && !options->json && i < count; i++)
        print_table(&reports[i], i ? "\n" : "");

    ok = ok && check_outcomes(reports, count, err);
    for (int i = 0; i < count; i++)
        gi_bench_report_free(&reports[i]);
    return ok;
}

int cli_bench(struct cli_options *options)
{
    struct gi_error err;
    return bench(options, &err) ? GI_OK : cli_print_error(&err);
}
