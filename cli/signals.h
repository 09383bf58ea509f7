/* SIGINT, SIGTERM and SIGHUP: the first lets a run clean up, and a second ends it at once. */
#ifndef GI_CLI_SIGNALS_H
#define GI_CLI_SIGNALS_H

#include <stdatomic.h>

/* Installs the handlers. Returns the variable that will hold the caught signal's number. */
const atomic_int *cli_catch_signals(void);
/* 0 if there has been none. */
int cli_caught_signal(void);
/* Raises the caught signal again, if any, so that a calling shell's loop stops too. */
void cli_pass_signal_on(void);

#endif
