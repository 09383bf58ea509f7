/* SIGINT, SIGTERM and SIGHUP: the first lets a run clean up, and a second ends it at once. */
#ifndef GI_CLI_SIGNALS_H
#define GI_CLI_SIGNALS_H

#include <stdatomic.h>

/* Gives the place where the signal's number will be. */
const atomic_int *cli_catch_signals(void);
/* 0 if there has been none. */
int cli_caught_signal(void);
/* If there has been one, dies of it, so that a shell's loop stops too. */
void cli_pass_signal_on(void);

#endif
