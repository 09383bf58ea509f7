/* The words of a one-line command, and the mistakes that a shell makes of them. */
#ifndef GI_CORE_PIPELINE_LINE_WORDS_H
#define GI_CORE_PIPELINE_LINE_WORDS_H

#include "core/pipeline/faults.h"

struct gi_word {
    const char *text;
    int position;                                               /* among the program's arguments */
    enum { GI_WORD_PLAIN, GI_WORD_OUTPUT, GI_WORD_IMAGE } role; /* the last two follow -o and -i */
};

/* Faults and entries give a word's number, from 1, in place of a line's. */
struct gi_line {
    enum gi_line_command { GI_LINE_NONE, GI_LINE_APPLY, GI_LINE_CONVERT, GI_LINE_STATS } command;
    struct gi_word *words;
    int count;
};

/* The length of KEY in KEY=VALUE. 0 for any other word, such as a file's name or z==3. */
size_t gi_word_key_length(const char *text);

/* Fails if an output's path shows that the shell has changed it, or has no file name. */
bool gi_check_output_word(const char *path, int number, struct gi_faults *faults);

/* Whether `convert` seems to have got only an expanded pattern, so that its last input would be
 * taken for the output. */
bool gi_output_is_last_match(const char *const *inputs, int count, const char *output);

/* Warns of a series that the shell has put in another order than a pattern would. */
void gi_check_input_order(const char *const *inputs, int count, struct gi_messages *warnings);

/* Warns of an output called stem: csh and some other shells drop the braces of {stem}. */
void gi_check_lost_braces(const struct gi_line *line, struct gi_messages *warnings);

#endif
