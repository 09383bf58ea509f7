/* A pipeline file as validated steps. Nothing here touches an image file. */
#ifndef GI_CORE_PIPELINE_PIPELINE_H
#define GI_CORE_PIPELINE_PIPELINE_H

#include "core/base/messages.h"
#include "kernels/table.h"

enum { GI_MAX_PIPELINE_BYTES = 1 << 20, GI_MAX_LINE_BYTES = 64 << 10, GI_MAX_STEPS = 4096 };

/* One version of a name. A step that writes to an existing name makes a new version. */
struct gi_symbol {
    char *name;
    int step;     /* that makes it */
    int replaces; /* the symbol that had the name before, or -1 */
};

struct gi_key_line {
    const char *key;
    int line;
};

/* The keys `match` and `unmatched`. */
struct gi_pairing_keys {
    struct gi_names match;
    int skips_unmatched;
};

extern const struct gi_param gi_pairing_params[]; /* ends with a NULL name */

/* Whether a step of this operation may have several operands, and so takes those keys. */
bool gi_op_pairs(const struct gi_op *op);

struct gi_step {
    char *name; /* the section's */
    int line;
    const struct gi_op *op;
    void *args;
    struct gi_operand *in;
    int in_count;
    int result; /* a symbol, or -1 */
    int *uses;  /* every symbol that it names, in `in` or elsewhere */
    int use_count;
    struct gi_pairing_keys pairing;
    uint64_t signature; /* a hash of the op, and of the typed keys that decide its pixels */
    struct gi_key_line *key_lines;
    int key_count;
};

struct gi_pipeline {
    char *source; /* the file's name, for messages */
    char *folder; /* ${here} */
    /* Of a one-line command: a label for each word, whose number from 1 stands for a line's. */
    char **places;
    int place_count;
    struct gi_step *steps;
    int step_count;
    struct gi_symbol *symbols;
    int symbol_count;
    struct gi_messages warnings; /* about its text; planning passes them on */
};

/* In any letter case. Fails with the nearest spelling. */
const struct gi_op *gi_op_find(const char *name, struct gi_error *err);

/* Where the step writes, or NULL if it writes no file. */
const struct gi_destination *gi_step_destination(const struct gi_step *step);

void gi_pipeline_free(struct gi_pipeline *pipeline);

/* The line of `key`, or the section's if `key` is NULL or was not typed. */
int gi_step_line(const struct gi_step *step, const char *key);
/* Puts "FILE:LINE: [step]" before the error, with that line, and returns false. */
bool gi_step_blame(const struct gi_pipeline *pipeline, const struct gi_step *step, const char *key,
                   struct gi_error *err);

#endif
