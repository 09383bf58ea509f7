/* Turns the words of `apply`, `convert` or `stats` into an ordinary pipeline. */
#ifndef GI_CORE_PIPELINE_LINE_H
#define GI_CORE_PIPELINE_LINE_H

#include "core/pipeline/line_words.h"
#include "core/pipeline/pipeline.h"

/* Every fault goes to `errors`, as "argument N, 'WORD': [step] cause". `text` is optional, and gets
 * the same job as a pipeline file, which the caller frees. Call gi_pipeline_free even after a
 * failure. */
enum gi_status gi_line_parse(const struct gi_line *line, struct gi_pipeline *pipeline, char **text,
                             struct gi_messages *errors);

/* The operations, keys (as KEY=) and choices (as KEY=CHOICE, and bare if the key is a main one)
 * that may follow the words, one on each line. The caller frees the text. */
char *gi_line_next_words(const struct gi_line *line);

/* Whether an argument that starts with a dash is a value, as in `rotate -90` or `expr -input`,
 * rather than an option. `line` holds the words before it. */
bool gi_line_expects_value(const struct gi_line *line, const char *argument);

#endif
