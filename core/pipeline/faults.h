/* What is wrong with a pipeline, gathered in any order and reported in line order. */
#ifndef GI_CORE_PIPELINE_FAULTS_H
#define GI_CORE_PIPELINE_FAULTS_H

#include "core/base/messages.h"

/* Prints text that the user typed, cut short so that the rest of the message fits. */
#define GI_TYPED "%.200s"

struct gi_faults {
    const char *source;
    char *const *places; /* as in struct gi_pipeline */
    const char *section; /* that new faults are in, or NULL */
    bool muted;          /* set while any new fault would only result from an earlier one */
    struct gi_fault *items;
    size_t count;
};

/* "FILE:LINE", or the place of that number. The caller frees it. */
char *gi_place_label(const char *source, char *const *places, int line);

/* Line 0 stands for the whole file. Returns false. */
bool gi_fault(struct gi_faults *faults, int line, const char *format, ...) GI_PRINTF(3);

/* Searching long lists of names for each of very many faults would take quadratic time. */
bool gi_faults_merit_hints(const struct gi_faults *faults);

/* Moves the faults to `errors`, and returns the exit status. */
enum gi_status gi_faults_report(struct gi_faults *faults, struct gi_messages *errors);

#endif
