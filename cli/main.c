#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command_line.h"
#include "cli/signals.h"
#include "core/base/memory.h"
#include "core/run/cuda_start.h"

static const char apply_details[] =
    "The inputs are one series, called input; keys after them are load's. Each operation works on\n"
    "the result of the one before, and takes its main values and KEY=VALUE. A file's path will do\n"
    "for an image's name. gpuimg ops OP shows an operation's keys.\n\n"
    "  gpuimg apply 'frames/*.tif' subtract dark.tif boxcar 5 -o 'smooth/{stem}.tif' type=uint16\n";
static const char convert_details[] =
    "It keeps the stored type, and loses no bit. Keys after the inputs are load's, and keys after\n"
    "the output are save's; gpuimg ops load and gpuimg ops save show them.\n\n"
    "  gpuimg convert scan.h5 'scan/{index:04}.tif' compression=zstd\n";
static const char stats_details[] = "It takes the keys of load, and columns.\n\n"
                                    "  gpuimg stats frames columns=file,mean\n";

const struct cli_command cli_commands[] = {
    { "apply", CLI_APPLY, cli_line, "INPUT... [OP...] -o OUTPUT", 1, 0, false,
      .summary = "Applies operations to images, without a pipeline file.", GI_LINE_APPLY,
      apply_details },
    { "convert", CLI_CONVERT, cli_line, "INPUT... OUTPUT", 1, 0, false,
      .summary = "Copies images to another format, type or layout.", GI_LINE_CONVERT,
      convert_details },
    { "stats", CLI_STATS, cli_line, "INPUT...", 1, 0, false,
      .summary = "Prints a table of each frame's statistics.", GI_LINE_STATS, stats_details },
    { "run", CLI_RUN, cli_run, "PIPELINE [NAME=VALUE...]", 1, 1, true,
      .summary = "Runs a pipeline; - reads it from standard input." },
    { "plan", CLI_PLAN, cli_plan, "PIPELINE [NAME=VALUE...]", 1, 1, true,
      .summary = "Checks a pipeline and shows how it would run; writes nothing." },
    { "check", CLI_CHECK, cli_check, "PIPELINE... [NAME=VALUE...]", 1, INT_MAX, true,
      .summary = "Runs pipelines, and compares their outputs with references." },
    { "compare", CLI_COMPARE, cli_compare, "A B", 2, 2, false,
      .summary = "Compares two files or folders; B is the reference." },
    { "info", CLI_INFO, cli_info, "PATH...", 1, INT_MAX, false,
      .summary = "Describes image files, or sums up folders and patterns." },
    { "ops", CLI_OPS, cli_ops, "[OP]", 0, 1, false,
      .summary = "Lists the operations, or one's keys with an example." },
    { "devices", CLI_DEVICES, cli_devices, "", 0, 0, false,
      .summary = "Shows the CPU and each GPU, or why there is none." },
    { "bench", CLI_BENCH, cli_bench, "[OP]", 0, 1, false,
      .summary = "Times kernels on this machine beside a plain copy." },
    { 0 },
};

/* Any thread may get here, so exit handlers must not run. */
static void exit_out_of_memory(size_t bytes)
{
    fprintf(stderr, "gpuimg: out of memory: %zu more bytes are needed\n", bytes);
    _exit(GI_BAD_DEVICE);
}

/* If descriptor 1 or 2 is closed, an output file could get it, and our messages with it. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static int serve(struct cli_request *request)
{
    if (request->help && request->command && request->command->line == GI_LINE_APPLY)
        cli_print_line_help(request);
    else if (request->help)
        cli_print_help(stdout, request->command);
    else if (request->version)
        cli_print_version();
    else
        return request->command->run(&request->options);
    return GI_OK;
}

static int finish_output(int status)
{
    errno = EIO; /* the cause of an earlier failure is no longer known */
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    struct gi_error err;
    gi_error_from_errno(&err, "standard output", "write");
    cli_print_error(&err);
    return status > GI_DIFFERENT ? status : GI_BAD_FILE;
}

int main(int argc, char **argv)
{
    occupy_closed_streams();
    gi_on_out_of_memory(exit_out_of_memory);
    signal(SIGXFSZ, SIG_IGN); /* a write past the file size limit then fails like any other */
    if (argc < 2) {
        cli_print_help(stderr, NULL);
        return GI_BAD_USAGE;
    }
    struct cli_request request;
    struct gi_error err;
    int status = cli_parse(argv, &request, &err) ? serve(&request) : cli_print_error(&err);
    cli_request_free(&request);
    status = finish_output(status);
    cli_pass_signal_on();
    /* CUDA's exit handlers would wait for its start, only to undo what the system undoes anyway. */
    if (gi_cuda_state() == GI_GPU_STARTING || gi_cuda_state() == GI_GPU_UP)
        _exit(status);
    return status;
}
