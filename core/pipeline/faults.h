/* What is wrong with a pipeline, gathered in any order and reported in line order. */
#ifndef GI_CORE_PIPELINE_FAULTS_H
#define GI_CORE_PIPELINE_FAULTS_H

#include "core/base/messages.h"

/* For text that the user typed, which must not crowd out the rest of a message. */
#define GI_TYPED "%.200s"

struct gi_faults {
    const char *source;
    const char *section; /* that new faults are in, or NULL */
    bool muted;          /* while reading what may only be the echo of an earlier fault */
    struct gi_fault *items;
    size_t count;
};

/* Line 0 stands for the whole file. Returns false. */
bool gi_fault(struct gi_faults *faults, int line, const char *format, ...) GI_PRINTF(3);

/* Searching long lists of names for each of very many faults would take quadratic time. */
bool gi_faults_merit_hints(const struct gi_faults *faults);

/* Moves the faults to `errors`, and gives the status that they amount to. */
enum gi_status gi_faults_report(struct gi_faults *faults, struct gi_messages *errors);

#endif
