#include <inttypes.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/info_metadata.h"
#include "core/base/memory.h"
#include "core/base/threads.h"
#include "core/formats/reading.h"
#include "core/fs/file_list.h"
#include "kernels/samples/value.h"

enum {
    BAND_BYTES = 1 << 20,
    BATCH_FILES = 256,   /* that are read in parallel before any is shown */
    KINDS_SEARCHED = 256 /* so that a folder of files that all differ takes linear time */
};

/* Of the samples as `load` gives them: float32, with nodata as NaN. */
struct tally {
    uint64_t count, nan_count; /* `count` leaves NaN out */
    double min, max, sum;
};

struct summary {
    struct gi_image_file file;
    struct tally tally;
    char type[16];
    bool uniform;    /* every frame has the first one's shape, type, compression and nodata */
    int alike_files; /* that were added to the tally, besides this one */
    bool ok;
    struct gi_error err;
};

static void add_tally(struct tally *tally, struct tally part)
{
    *tally = (struct tally){ tally->count + part.count, tally->nan_count + part.nan_count,
                             fmin(tally->min, part.min), fmax(tally->max, part.max),
                             tally->sum + part.sum };
}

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
    band.nan_count = count - band.count;
    add_tally(tally, band);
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
    char *label = gi_file_tally_label(
        &(struct gi_file_tally){ 1 + summary->alike_files, summary->file.path });
    cli_print_line(stdout, "", label);
    free(label);
    print_datasets(&summary->file);
    if (summary->file.needs_dataset) {
        printf("  Choose one with --dataset.\n");
        return;
    }
    if (summary->alike_files > 0)
        printf("  files        %d\n", 1 + summary->alike_files);
    printf("  frames       %d%s%s\n", summary->file.page_count, summary->alike_files ? " each" : "",
           summary->uniform ? "" : " (not all like the first)");
    printf("  size         %dx%d\n", page->shape.width, page->shape.height);
    printf("  channels     %d\n", page->shape.channels);
    printf("  type         %s\n", summary->type);
    printf("  compression  %s\n", page->codec);
    if (page->has_nodata)
        printf("  nodata       %.10g\n", page->nodata);
    if (summary->alike_files == 0) /* it may differ among them */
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

/* The files of one operand. */
struct survey {
    const struct cli_options *options;
    struct gi_json *json; /* NULL for text */
    struct gi_listed_file *files;
    struct summary *batch;
    struct summary *kinds; /* the first of each set of files that are alike */
    int kind_count;
    int status;
};

static void summarise_one(void *context, size_t item)
{
    const struct survey *survey = context;
    struct summary *summary = &survey->batch[item];
    summary->ok =
        summarise(survey->files[item].path, survey->options->dataset, summary, &summary->err) ||
        summary->file.needs_dataset;
}

static bool files_alike(const struct summary *a, const struct summary *b)
{
    return a->uniform && b->uniform && !a->file.needs_dataset && !b->file.needs_dataset &&
           a->file.format == b->file.format && a->file.page_count == b->file.page_count &&
           pages_alike(a->file.pages, b->file.pages);
}

/* Takes over the summary's file. */
static void sort_in(struct survey *survey, struct summary *summary)
{
    int last = survey->options->verbose ? -1 : survey->kind_count - 1;
    for (int i = last; i >= 0 && i > last - KINDS_SEARCHED; i--) {
        if (!files_alike(&survey->kinds[i], summary))
            continue;
        survey->kinds[i].alike_files++;
        add_tally(&survey->kinds[i].tally, summary->tally);
        gi_image_file_free(&summary->file);
        return;
    }
    *GI_APPEND(survey->kinds, survey->kind_count) = *summary;
}

static void fail(struct survey *survey, const char *path, const struct gi_error *err)
{
    if (survey->json)
        add_failure(survey->json, path, err);
    int status = cli_print_error(err);
    survey->status = GI_MAX(survey->status, status);
}

static void report_batch(struct survey *survey, size_t count)
{
    gi_parallel_for(survey->options->settings.threads, count, summarise_one, survey);
    for (size_t i = 0; i < count; i++) {
        struct summary *summary = &survey->batch[i];
        if (summary->ok && !survey->json) {
            sort_in(survey, summary);
            continue;
        }
        if (summary->ok)
            add_summary(survey->json, summary);
        else
            fail(survey, survey->files[i].path, &summary->err);
        gi_image_file_free(&summary->file);
    }
}

/* Unlike `load`, this takes a folder's images of every format. */
static int rank_any_image(const char *path, bool is_folder)
{
    return GI_MIN(gi_rank_image(path, is_folder), 0);
}

static int report_path(const struct cli_options *options, const char *path, struct gi_json *json)
{
    struct gi_file_list list;
    struct gi_error err;
    struct survey survey = { .options = options, .json = json };
    if (!gi_file_list_find(path, rank_any_image, &list, &err))
        fail(&survey, path, &err);
    survey.batch = GI_NEW(struct summary, GI_MIN(list.count, (size_t)BATCH_FILES));
    for (size_t done = 0; done < list.count; done += BATCH_FILES) {
        survey.files = list.files + done;
        report_batch(&survey, GI_MIN(list.count - done, (size_t)BATCH_FILES));
    }
    for (int i = 0; i < survey.kind_count; i++) {
        print_summary(&survey.kinds[i]);
        gi_image_file_free(&survey.kinds[i].file);
    }
    free(survey.kinds);
    free(survey.batch);
    gi_file_list_free(&list);
    return survey.status;
}

int cli_info(struct cli_options *options)
{
    struct gi_json json = { 0 };
    int worst = GI_OK;
    if (options->json)
        gi_json_array(&json, NULL);
    for (int i = 0; i < options->operand_count; i++) {
        int status = report_path(options, options->operands[i], options->json ? &json : NULL);
        worst = GI_MAX(worst, status);
    }
    if (options->json) {
        gi_json_close(&json);
        cli_print_json(&json);
    }
    return worst;
}
