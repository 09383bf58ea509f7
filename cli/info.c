#include <inttypes.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/info_metadata.h"
#include "core/base/memory.h"
#include "core/formats/reading.h"
#include "kernels/samples/value.h"

enum { BAND_BYTES = 1 << 20 };

/* Of the samples as `load` gives them: float32, with nodata as NaN. */
struct tally {
    uint64_t count, nan_count; /* `count` leaves NaN out */
    double min, max, sum;
};

struct summary {
    struct gi_image_file file;
    struct tally tally;
    char type[16];
    bool uniform; /* every frame has the first one's shape, type, compression and nodata */
};

static void tally_samples(struct tally *tally, const struct gi_reading *reading, size_t channels,
                          const void *samples, size_t count)
{
    struct tally band = { .min = tally->min, .max = tally->max };
    for (size_t i = 0; i < count; i++) {
        double value = reading->scales ? (float)gi_sample_scaled(samples, i, reading->type,
                                                                 reading->scales[i % channels])
                                       : gi_sample_float(samples, i, reading->type);
        if (isnan(value) || gi_sample_is_nodata(samples, i, reading->type, reading->nodata))
            continue;
        band.count++;
        band.sum += value;
        band.min = GI_MIN(band.min, value);
        band.max = GI_MAX(band.max, value);
    }
    *tally = (struct tally){ tally->count + band.count, tally->nan_count + count - band.count,
                             band.min, band.max, tally->sum + band.sum };
}

static bool tally_page(struct summary *summary, struct gi_reader *reader, int index,
                       struct gi_buffer *band, struct gi_error *err)
{
    const struct gi_page *page = &summary->file.pages[index];
    struct gi_shape shape = page->shape;
    struct gi_reading reading = gi_page_reading(page, (struct gi_reading_choices){ 0 });
    size_t row_bytes = gi_row_bytes(shape, reading.type);
    int step = (int)GI_MIN((size_t)shape.height, GI_MAX(1, BAND_BYTES / row_bytes));
    if (!gi_buffer_reserve(band, (size_t)step * row_bytes, err))
        return gi_error_wrap(err, "%s:", summary->file.path);
    for (int row = 0; row < shape.height; row += step) {
        struct gi_rows rows = { row, GI_MIN(step, shape.height - row) };
        if (!gi_read_with_holes(reader, index, &reading, rows, (struct gi_span){ 0, shape.width },
                                band->data, err))
            return false;
        tally_samples(&summary->tally, &reading, (size_t)shape.channels, band->data,
                      (size_t)rows.count * (size_t)shape.width * (size_t)shape.channels);
    }
    return true;
}

static bool pages_alike(const struct gi_page *a, const struct gi_page *b)
{
    return memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 && a->type == b->type &&
           a->bits == b->bits && strcmp(a->codec, b->codec) == 0 &&
           a->has_nodata == b->has_nodata &&
           (a->nodata == b->nodata || (isnan(a->nodata) && isnan(b->nodata)));
}

static bool summarise(const char *path, const char *dataset, struct summary *summary,
                      struct gi_error *err)
{
    *summary = (struct summary){ .tally = { .min = INFINITY, .max = -INFINITY }, .uniform = true };
    if (!gi_image_file_probe_dataset(path, dataset, &summary->file, err))
        return false;
    const struct gi_page *pages = summary->file.pages;
    const char *name = gi_sample_traits[pages->type].name;
    snprintf(summary->type, sizeof summary->type, "%.*s%d", (int)strcspn(name, "0123456789"), name,
             pages->bits);
    struct gi_buffer band = { 0 };
    struct gi_reader *reader = gi_reader_open(&summary->file, err);
    bool ok = reader != NULL;
    for (int i = 0; ok && i < summary->file.page_count; i++) {
        summary->uniform &= pages_alike(pages, &pages[i]);
        ok = tally_page(summary, reader, i, &band, err);
    }
    gi_reader_close(reader);
    gi_buffer_free(&band);
    if (summary->tally.count == 0)
        summary->tally.min = summary->tally.max = NAN;
    return ok;
}

static double mean_of(const struct tally *tally)
{
    double mean = tally->sum / (double)tally->count;
    return isnan(mean) ? NAN : mean; /* never printed as -nan */
}

static void print_datasets(const struct gi_image_file *file)
{
    for (int i = 0; i < file->dataset_count && (file->dataset_count > 1 || file->needs_dataset);
         i++) {
        char *name = cli_printable(file->datasets[i]);
        printf("  %-12s %s\n", i ? "" : "datasets", name);
        free(name);
    }
}

static void add_datasets(struct gi_json *json, const struct gi_image_file *file)
{
    if (file->dataset_count == 0)
        return;
    gi_json_array(json, "datasets");
    for (int i = 0; i < file->dataset_count; i++)
        gi_json_string(json, NULL, file->datasets[i]);
    gi_json_close(json);
}

static void print_summary(const struct summary *summary)
{
    const struct gi_page *page = summary->file.pages;
    const struct tally *tally = &summary->tally;
    char *path = cli_printable(summary->file.path);
    printf("%s\n", path);
    free(path);
    print_datasets(&summary->file);
    if (summary->file.needs_dataset) {
        printf("  Choose one with --dataset.\n");
        return;
    }
    printf("  frames       %d%s\n", summary->file.page_count,
           summary->uniform ? "" : " (not all like the first)");
    printf("  size         %dx%d\n", page->shape.width, page->shape.height);
    printf("  channels     %d\n", page->shape.channels);
    printf("  type         %s\n", summary->type);
    printf("  compression  %s\n", page->codec);
    if (page->has_nodata)
        printf("  nodata       %.10g\n", page->nodata);
    cli_print_metadata(&summary->file);
    printf("  min          %.9g\n", tally->min);
    printf("  max          %.9g\n", tally->max);
    printf("  mean         %.9g\n", mean_of(tally));
    printf("  NaN count    %" PRIu64 "\n", tally->nan_count);
}

static void add_summary(struct gi_json *json, const struct summary *summary)
{
    const struct gi_page *page = summary->file.pages;
    gi_json_object(json, NULL);
    gi_json_string(json, "file", summary->file.path);
    add_datasets(json, &summary->file);
    if (summary->file.needs_dataset) {
        gi_json_close(json);
        return;
    }
    gi_json_int(json, "frames", summary->file.page_count);
    gi_json_bool(json, "uniform", summary->uniform);
    gi_json_int(json, "width", page->shape.width);
    gi_json_int(json, "height", page->shape.height);
    gi_json_int(json, "channels", page->shape.channels);
    gi_json_string(json, "type", summary->type);
    gi_json_string(json, "compression", page->codec);
    if (page->has_nodata)
        gi_json_any_number(json, "nodata", page->nodata);
    else
        gi_json_string(json, "nodata", NULL);
    cli_add_metadata(json, &summary->file);
    gi_json_number(json, "min", summary->tally.min);
    gi_json_number(json, "max", summary->tally.max);
    gi_json_number(json, "mean", mean_of(&summary->tally));
    gi_json_int(json, "nan_count", (int64_t)summary->tally.nan_count);
    gi_json_close(json);
}

static void add_failure(struct gi_json *json, const char *path, const struct gi_error *err)
{
    gi_json_object(json, NULL);
    gi_json_string(json, "file", path);
    gi_json_string(json, "error", err->text);
    gi_json_close(json);
}

/* Prints text if `json` is NULL. */
static int report_file(const char *path, const char *dataset, struct gi_json *json)
{
    struct summary summary;
    struct gi_error err;
    bool ok = summarise(path, dataset, &summary, &err) || summary.file.needs_dataset;
    if (ok && json)
        add_summary(json, &summary);
    else if (ok)
        print_summary(&summary);
    else if (json)
        add_failure(json, path, &err);
    gi_image_file_free(&summary.file);
    return ok ? GI_OK : cli_print_error(&err);
}

int cli_info(struct cli_options *options)
{
    struct gi_json json = { 0 };
    int worst = GI_OK;
    if (options->json)
        gi_json_array(&json, NULL);
    for (int i = 0; i < options->operand_count; i++) {
        int status =
            report_file(options->operands[i], options->dataset, options->json ? &json : NULL);
        worst = GI_MAX(worst, status);
    }
    if (options->json) {
        gi_json_close(&json);
        cli_print_json(&json);
    }
    return worst;
}
