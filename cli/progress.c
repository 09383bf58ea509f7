#include "cli/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/signals.h"
#include "core/base/threads.h"

void cli_progress_clear(struct cli_progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

static int terminal_width(void)
{
    struct winsize size = { 0 };
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static void show(void *context, const struct gi_progress *state)
{
    struct cli_progress *progress = context;
    double elapsed = gi_seconds() - progress->start, share = fmin(state->fraction, 1);
    if (elapsed < progress->due)
        return;
    progress->due = elapsed + progress->interval;
    long left = (long)fmin(ceil(elapsed * (1 - share) / share), 1e9);
    char line[160];
    snprintf(line, sizeof line,
             "gpuimg: %.0f%%, %" PRId64 " of %" PRId64 " frames, %.0f MB/s, %ld:%02ld left",
             floor(100 * share), state->frames_done, state->frames,
             (double)state->bytes / 1e6 / elapsed, left / 60, left % 60);
    if (progress->on_terminal)
        fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line);
    else
        fprintf(stderr, "%s\n", line);
    progress->is_shown = progress->on_terminal;
}

static void show_failure(void *context, const char *cause)
{
    cli_progress_clear(context);
    cli_print_line(stderr, "", cause);
}

static bool keep_table(void *context, const char *path, struct gi_error *err)
{
    struct cli_progress *progress = context;
    progress->table = fopen(path, "rbe");
    return progress->table || gi_fail_errno(err, path, "open");
}

bool cli_print_table(struct cli_progress *progress, struct gi_error *err)
{
    if (!progress->table)
        return true;
    char part[BUFSIZ];
    for (size_t got; !ferror(stdout) && (got = fread(part, 1, sizeof part, progress->table));)
        fwrite(part, 1, got, stdout);
    bool ok = !ferror(progress->table) || gi_fail_errno(err, "the table's scratch file", "read");
    if ((ferror(stdout) || fflush(stdout) != 0) && errno != EPIPE)
        ok = gi_fail_errno(err, "standard output", "write");
    clearerr(stdout);
    fclose(progress->table);
    return ok;
}

struct gi_callbacks cli_progress_start(struct cli_progress *progress,
                                       const struct cli_options *options)
{
    const char *terminal = getenv("TERM");
    bool on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    double in_a_log = options->verbose ? 5 : 60;
    *progress = (struct cli_progress){ .on_terminal = on_terminal,
                                       .start = gi_seconds(),
                                       .interval = on_terminal ? 0.1 : in_a_log,
                                       .due = on_terminal ? 0 : in_a_log };
    return (struct gi_callbacks){ .context = progress,
                                  .print = keep_table,
                                  .progress = options->quiet ? NULL : show,
                                  .failure = show_failure,
                                  .interrupt = cli_catch_signals() };
}
