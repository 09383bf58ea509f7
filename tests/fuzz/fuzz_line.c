/* Any bytes as a one-line command. The first picks the command, and line breaks part the words. */
#include <assert.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/line.h"
#include "core/pipeline/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct gi_line line = { .command = GI_LINE_APPLY + data[0] % 3 };
    char *copy = gi_copy_part((const char *)data + 1, size - 1), *text;
    for (char *rest = copy; rest;) {
        char *word = strsep(&rest, "\n");
        int role = !strncmp(word, "-o", 2)   ? GI_WORD_OUTPUT
                   : !strncmp(word, "-i", 2) ? GI_WORD_IMAGE
                                             : GI_WORD_PLAIN;
        *GI_APPEND(line.words, line.count) = (struct gi_word){ role ? word + 2 : word, 1, role };
    }
    struct gi_pipeline pipeline, printed = { 0 };
    struct gi_messages errors = { 0 };
    if (gi_line_parse(&line, &pipeline, &text, &errors) == GI_OK) {
        gi_pipeline_parse("p.ini", text, strlen(text), NULL, 0, &printed, &errors);
        assert(errors.count == 0 && printed.step_count == pipeline.step_count);
        for (int i = 0; i < printed.step_count; i++)
            assert(printed.steps[i].signature == pipeline.steps[i].signature);
    }
    free(gi_line_next_words(&line));
    gi_messages_free(&errors);
    gi_pipeline_free(&printed);
    gi_pipeline_free(&pipeline);
    free(line.words);
    free(copy);
    free(text);
    return 0;
}
