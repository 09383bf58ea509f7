/* A thread-safe list of errors, each with the file that caused it. Start it zeroed. */
#ifndef GI_CORE_BASE_FAILURES_H
#define GI_CORE_BASE_FAILURES_H

#include "core/base/error.h"

struct gi_failure {
    char *file; /* or NULL */
    char *cause;
};

struct gi_failures {
    struct gi_failure *all;
    size_t count;
    enum gi_status status; /* the highest so far */
};

/* Returns false for a repeat of a recent failure, as when several threads read one bad file. */
bool gi_failures_add(struct gi_failures *failures, const char *file, const struct gi_error *err);
void gi_failures_free(struct gi_failures *failures);

#endif
