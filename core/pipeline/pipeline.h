/* A pipeline file as validated steps. Nothing here touches an image file. */
#ifndef GI_CORE_PIPELINE_PIPELINE_H
#define GI_CORE_PIPELINE_PIPELINE_H

#include "core/base/messages.h"
#include "core/base/spelling.h"
#include "kernels/op.h"

enum { GI_MAX_PIPELINE_BYTES = 1 << 20, GI_MAX_LINE_BYTES = 64 << 10, GI_MAX_STEPS = 4096 };

/* One version of a name. A step that writes to an existing name makes a new version. */
struct gi_symbol {
    char *name;
    int step;     /* that makes it */
    int replaces; /* the image that had the name before, or -1 */
};

struct gi_key_line {
    const char *key;
    int line;
};

struct gi_step {
    char *name; /* the section's */
    int line;
    const struct gi_op *op;
    void *args;
    struct gi_operand *in;
    int in_count;
    int result; /* an image, or -1 */
    int *uses;  /* every image that it names, in `in` or elsewhere */
    int use_count;
    uint64_t signature; /* a hash of the op, and of the typed keys that decide its pixels */
    struct gi_key_line *key_lines;
    int key_count;
};

struct gi_pipeline {
    char *source; /* the file's name, for messages */
    char *folder; /* ${here} */
    struct gi_step *steps;
    int step_count;
    struct gi_symbol *images;
    int image_count;
};

/* A NAME=VALUE of the command line. */
struct gi_variable {
    const char *name, *value;
    bool mentioned; /* set by a pipeline that mentions it; the caller refuses one that none does */
    struct gi_speller speller; /* start it zeroed; it gathers the nearest name that is mentioned */
};

/* Letters, digits, _ and -. */
bool gi_is_variable_name(const char *chars, size_t length);

/* In any letter case. Fails with the nearest spelling. */
const struct gi_op *gi_op_find(const char *name, struct gi_error *err);

/* Reads the file, or standard input for "-". Every fault goes to `errors`, in line order, as
 * "FILE:LINE: [step] cause". `pipeline` needs gi_pipeline_free either way. */
enum gi_status gi_pipeline_load(const char *path, struct gi_variable *variables, int variable_count,
                                struct gi_pipeline *pipeline, struct gi_messages *errors);
/* Likewise for a file's bytes. `path` serves only messages and ${here}. */
enum gi_status gi_pipeline_parse(const char *path, const void *bytes, size_t size,
                                 struct gi_variable *variables, int variable_count,
                                 struct gi_pipeline *pipeline, struct gi_messages *errors);
void gi_pipeline_free(struct gi_pipeline *pipeline);

/* Puts "FILE:LINE: [step]" before the error, and returns false. LINE is that of `key`, or the
 * section's if `key` is NULL or was not typed. */
bool gi_step_blame(const struct gi_pipeline *pipeline, const struct gi_step *step, const char *key,
                   struct gi_error *err);

#endif
