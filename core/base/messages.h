/* A thread-safe list of errors or warnings. Start it zeroed. */
#ifndef GI_CORE_BASE_MESSAGES_H
#define GI_CORE_BASE_MESSAGES_H

#include "core/base/error.h"

struct gi_messages {
    char **lines;
    size_t count;
};

/* A line that repeats one of the last few is dropped. */
void gi_messages_add(struct gi_messages *messages, const char *format, ...) GI_PRINTF(2);
void gi_messages_free(struct gi_messages *messages);

/* Counts the files that one warning applies to. Start it zeroed. */
struct gi_file_tally {
    int count;
    const char *first_path;
};

static inline void gi_file_tally_add(struct gi_file_tally *tally, const char *path)
{
    if (tally->count++ == 0)
        tally->first_path = path;
}

/* "a.tif and 2 more files". The caller frees it. */
char *gi_file_tally_label(const struct gi_file_tally *tally);

/* Adds "[step] a.tif and 2 more files: text", unless the tally is empty. */
void gi_messages_add_tally(struct gi_messages *messages, const char *step,
                           const struct gi_file_tally *tally, const char *text);

#endif
