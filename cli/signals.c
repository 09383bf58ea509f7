#include "cli/signals.h"

#include <signal.h>

#include "kernels/common.h"

static atomic_int caught;

static void note(int number)
{
    caught = number;
}

const atomic_int *cli_catch_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    const struct sigaction action = { .sa_handler = note, .sa_flags = SA_RESTART | SA_RESETHAND };
    for (size_t i = 0; i < GI_COUNT(numbers); i++) {
        struct sigaction before; /* a signal that is ignored, as under nohup, stays ignored */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN); /* a closed log pipe must not stop the run */
    return &caught;
}

int cli_caught_signal(void)
{
    return caught;
}

void cli_pass_signal_on(void)
{
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}
