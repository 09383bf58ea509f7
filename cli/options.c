/* Every option, its meaning and its default. */
#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "cli/command_line.h"
#include "core/base/system.h"
#include "core/pipeline/scan.h"
#include "core/pipeline/values.h"

enum { MAX_THREADS = 4096 };

static bool parse_count(const char *text, int64_t min, int64_t max, int *count)
{
    int64_t value;
    if (!gi_parse_integer(text, &value) || value < min || value > max)
        return false;
    *count = (int)value;
    return true;
}

static const char *set_device(struct cli_request *request, const char *value)
{
    struct gi_settings *settings = &request->options.settings;
    settings->gpu = 0;
    if (strcasecmp(value, "auto") == 0)
        settings->device = GI_DEVICE_AUTO;
    else if (strcasecmp(value, "cpu") == 0)
        settings->device = GI_DEVICE_CPU;
    else if (strcasecmp(value, "cuda") == 0 || (strncasecmp(value, "cuda:", 5) == 0 &&
                                                parse_count(value + 5, 0, INT_MAX, &settings->gpu)))
        settings->device = GI_DEVICE_CUDA;
    else
        return "auto, cpu, cuda or cuda:N";
    return NULL;
}

static const char *set_reads(struct cli_request *request, const char *value)
{
    bool global = strcasecmp(value, "global") == 0;
    request->options.settings.reads = global ? GI_READS_GLOBAL : GI_READS_TEXTURE;
    return global || strcasecmp(value, "texture") == 0 ? NULL : "texture or global";
}

static const char *set_threads(struct cli_request *request, const char *value)
{
    bool ok = parse_count(value, 1, MAX_THREADS, &request->options.settings.threads);
    return ok ? NULL : "a whole number within 1..4096";
}

/* M, MB and MiB all mean 2^20. */
static bool parse_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    double amount;
    if (!gi_scan_number(&text, &amount))
        return false;
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        amount *= (double)(1ull << 10 * (unit - units + 1));
        text += strcasecmp(text + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*text && strcasecmp(text, "B") != 0) || !(amount >= 1 && amount <= 0x1p60))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

static const char *set_memory(struct cli_request *request, const char *value)
{
    bool ok = parse_bytes(value, &request->options.settings.memory_bytes);
    return ok ? NULL : "a size above zero, such as 512M or 1.5G";
}

static const char *set_shard(struct cli_request *request, const char *value)
{
    int64_t number;
    struct gi_shard *shard = &request->options.settings.shard;
    request->shard_from_slurm = strcasecmp(value, "slurm") == 0;
    if (request->shard_from_slurm)
        return NULL;
    if (!gi_scan_integer(&value, &number) || *value != '/' || number < 1 ||
        !parse_count(value + 1, number, INT_MAX, &shard->count))
        return "I/N with I from 1 to N, or slurm";
    shard->index = (int)number - 1;
    return NULL;
}

static const char *set_bound(const char *value, double *bound, bool *given)
{
    *given = true;
    return gi_parse_number(value, bound) && isfinite(*bound) && *bound >= 0 ? NULL
                                                                            : "a number from 0 up";
}

static const char *set_atol(struct cli_request *request, const char *value)
{
    struct gi_override *override = &request->options.override;
    return set_bound(value, &override->tolerance.atol, &override->atol);
}

static const char *set_rtol(struct cli_request *request, const char *value)
{
    struct gi_override *override = &request->options.override;
    return set_bound(value, &override->tolerance.rtol, &override->rtol);
}

static const char *set_ulp(struct cli_request *request, const char *value)
{
    struct gi_override *override = &request->options.override;
    return set_bound(value, &override->tolerance.ulp, &override->ulp);
}

static const char *set_max_bad(struct cli_request *request, const char *value)
{
    static const struct gi_param param = { .name = "max_bad", .type = GI_PARAM_PORTION };
    struct gi_override *override = &request->options.override;
    struct gi_error err;
    override->max_bad = gi_value_parse(&param, value, &override->tolerance.max_bad, &err);
    return override->max_bad ? NULL : "a count, or a percentage such as 0.1%";
}

static const char *set_size(struct cli_request *request, const char *value)
{
    int64_t width, height;
    if (!gi_scan_integer(&value, &width) || tolower((unsigned char)*value) != 'x' ||
        !gi_parse_integer(value + 1, &height) || width < 1 || width > GI_MAX_WIDTH || height < 1 ||
        height > GI_MAX_HEIGHT)
        return "WxH, from 1x1 to 500000x10000000";
    request->options.bench_size = (struct gi_size){ (int)width, (int)height };
    return NULL;
}

#define SETS(name) .field = offsetof(struct cli_request, name)

enum { RUNS = CLI_RUN | CLI_LINES, RUNNERS = RUNS | CLI_CHECK, JUDGES = CLI_CHECK | CLI_COMPARE };

const struct cli_option cli_option_table[] = {
    { .name = "--output",
      .letter = 'o',
      .value = "PATH",
      .commands = CLI_LINES,
      .role = GI_WORD_OUTPUT,
      .help = "save the result so far, or its table; keys after it are save's" },
    { .name = "--image",
      .letter = 'i',
      .value = "NAME=PATH",
      .commands = CLI_APPLY,
      .role = GI_WORD_IMAGE,
      .help = "load another image; keys after it are that load's" },
    { .name = "--print",
      .commands = CLI_LINES,
      SETS(options.print),
      .help = "print the job as a pipeline file, and run nothing" },
    { .name = "--complete",
      .commands = CLI_LINES,
      SETS(options.complete),
      .help = "list the words that may come next, for a shell's completion" },
    { .name = "--device",
      .value = "DEVICE",
      .commands = RUNNERS | CLI_PLAN | CLI_BENCH,
      .is_setting = true,
      .variable = "GPUIMG_DEVICE",
      .apply = set_device,
      .help = "auto, cpu, cuda or cuda:N (default: GPUIMG_DEVICE, else auto)" },
    { .name = "--reads",
      .value = "WAY",
      .commands = RUNNERS | CLI_PLAN | CLI_BENCH,
      .is_setting = true,
      .apply = set_reads,
      .help = "how GPU kernels read images: texture (default) or global" },
    { .name = "--threads",
      .letter = 'j',
      .value = "N",
      .commands = RUNNERS | CLI_PLAN | CLI_COMPARE | CLI_INFO | CLI_DEVICES | CLI_BENCH,
      .is_setting = true,
      .apply = set_threads,
      .help = "threads to use (default: every processor allowed)" },
    { .name = "--memory",
      .value = "SIZE",
      .commands = RUNNERS | CLI_PLAN | CLI_DEVICES | CLI_BENCH,
      .is_setting = true,
      .apply = set_memory,
      .help = "cap on working memory, such as 512M (default: half of what is free)" },
    { .name = "--scratch",
      .value = "DIR",
      .commands = RUNNERS,
      .is_setting = true,
      .variable = "TMPDIR",
      SETS(options.settings.scratch_folder),
      .help = "folder for temporary data (default: TMPDIR, else /tmp)" },
    { .name = "--keep-going",
      .letter = 'k',
      .commands = RUNNERS,
      SETS(options.settings.keep_going),
      .help = "after a bad file, finish every output that does not need it" },
    { .name = "--strict",
      .commands = RUNNERS | CLI_PLAN | CLI_COMPARE,
      SETS(options.settings.strict),
      .help = "make any warning a failure" },
    { .name = "--resume",
      .commands = RUNS,
      SETS(options.settings.resume),
      .help = "skip outputs already made from the same steps and inputs" },
    { .name = "--shard",
      .value = "I/N",
      .commands = RUNS | CLI_PLAN,
      .apply = set_shard,
      .help = "make only shard I of N of the outputs; slurm takes both from the job" },
    { .name = "--sync",
      .commands = RUNNERS,
      SETS(options.settings.sync),
      .help = "flush each output to the disk before it takes its name" },
    { .name = "--report",
      .value = "FILE",
      .commands = RUNS,
      SETS(options.report_path),
      .help = "write the device, times, outputs, warnings and failures as JSON; - prints them" },
    { .name = "--dataset",
      .value = "NAME",
      .commands = CLI_INFO | CLI_COMPARE,
      SETS(options.dataset),
      .help = "the HDF5 or Zarr path, or FITS HDU, to read in files that have several" },
    { .name = "--atol",
      .value = "X",
      .commands = JUDGES,
      .apply = set_atol,
      .help = "absolute tolerance (default: 0, or the pipeline's)" },
    { .name = "--rtol",
      .value = "X",
      .commands = JUDGES,
      .apply = set_rtol,
      .help = "tolerance relative to the reference, added to --atol" },
    { .name = "--ulp",
      .value = "N",
      .commands = JUDGES,
      .apply = set_ulp,
      .help = "also pass samples within this many float32 steps" },
    { .name = "--max-bad",
      .value = "N",
      .commands = JUDGES,
      .apply = set_max_bad,
      .help = "samples of each file that may fail: a count or a percentage" },
    { .name = "--junit",
      .value = "FILE",
      .commands = JUDGES,
      SETS(options.junit_path),
      .help = "write the verdicts as JUnit XML" },
    { .name = "--html",
      .value = "FILE",
      .commands = JUDGES,
      SETS(options.html_path),
      .help = "write one page that shows each failure" },
    { .name = "--diff",
      .value = "FOLDER",
      .commands = JUDGES,
      SETS(options.diff_folder),
      .help = "write a PNG heat map of each failure" },
    { .name = "--update",
      .commands = CLI_CHECK,
      SETS(options.update),
      .help = "write the references instead of comparing with them" },
    { .name = "--size",
      .value = "WxH",
      .commands = CLI_BENCH,
      .apply = set_size,
      .help = "frames to time (default: 16384x16384 on a GPU, 2048x2048 on the CPU)" },
    { .name = "--json",
      .commands = CLI_EVERY_COMMAND & ~RUNS,
      SETS(options.json),
      .help = "print the result as JSON" },
    { .name = "--quiet",
      .letter = 'q',
      .commands = CLI_EVERY_COMMAND,
      SETS(options.quiet),
      .help = "leave out progress and the summary, but not warnings and errors" },
    { .name = "--verbose",
      .letter = 'v',
      .commands = CLI_EVERY_COMMAND,
      SETS(options.verbose),
      .help = "say more about the work" },
    { .name = "--help",
      .letter = 'h',
      .commands = CLI_EVERY_COMMAND,
      SETS(help),
      .help = "show this help" },
    { .name = "--version",
      .commands = CLI_EVERY_COMMAND,
      SETS(version),
      .help = "show the version, and whether CUDA is built in" },
    { 0 },
};

bool cli_default_settings(struct gi_settings *settings, struct gi_error *err)
{
    if (!settings->threads)
        settings->threads = gi_usable_processors();
    settings->threads = gi_fit_threads(settings->threads);
    settings->open_files = gi_usable_descriptors();
    if (!settings->memory_bytes)
        settings->memory_bytes = gi_usable_memory() / 2;
    if (!settings->scratch_folder)
        settings->scratch_folder = "/tmp";
    return gi_simd_choose(&settings->simd, err);
}
