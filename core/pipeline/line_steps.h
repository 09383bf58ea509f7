/* The steps of a one-line command while its words are read. `number` is always a word's, and false
 * means that a fault was reported. */
#ifndef GI_CORE_PIPELINE_LINE_STEPS_H
#define GI_CORE_PIPELINE_LINE_STEPS_H

#include "core/base/text.h"
#include "core/pipeline/line_images.h"
#include "core/pipeline/line_words.h"

struct gi_line_reader {
    const struct gi_line *line;
    struct gi_line_images images; /* their loads go first, so that no step needs to name `input` */
    struct gi_document chain;     /* `input`, and the steps after it */
    const char **inputs;
    int input_count, last_input;

    const struct gi_op *op;   /* of the last step in the chain */
    bool keys_are_for_image;  /* they follow -i */
    struct gi_text operands;  /* that step's bare values, each after a comma */
    int first_operand;        /* its word's number */
    const char *latest_image; /* before that step */
    bool has_output;
    struct gi_faults *faults;
    struct gi_messages *warnings;
};

/* Each gives NULL if there is none. */
const struct gi_op *gi_op_named(const char *name);
const char *gi_section_value(const struct gi_section *section, const char *key);

struct gi_section *gi_last_section(const struct gi_document *document);

/* Ends the step before it. */
bool gi_line_begin_step(struct gi_line_reader *reader, const struct gi_op *op, int number);
/* Adds the keys that the last step's words imply. */
bool gi_line_end_step(struct gi_line_reader *reader);

/* Files in the value get a `load`. */
void gi_line_set_key(struct gi_line_reader *reader, const struct gi_op *op,
                     struct gi_section *section, const char *key, const char *value, int number);
/* Gives KEY=VALUE to the last step, or to the image of -i. */
bool gi_line_read_key(struct gi_line_reader *reader, const char *text, int number);

#endif
