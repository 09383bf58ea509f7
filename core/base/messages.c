#include "core/base/messages.h"

#include <pthread.h>

#include "core/base/memory.h"
#include "core/base/text.h"

enum { RECENT_ENTRIES = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_repeat(const struct gi_messages *messages, const char *line)
{
    for (size_t i = 1; i <= messages->count && i <= RECENT_ENTRIES; i++)
        if (strcmp(messages->lines[messages->count - i], line) == 0)
            return true;
    return false;
}

void gi_messages_add(struct gi_messages *messages, const char *format, ...)
{
    struct gi_text text = { 0 };
    va_list args;
    va_start(args, format);
    gi_text_vprintf(&text, format, args);
    va_end(args);

    pthread_mutex_lock(&lock);
    if (is_repeat(messages, text.chars))
        free(text.chars);
    else
        *GI_APPEND(messages->lines, messages->count) = text.chars;
    pthread_mutex_unlock(&lock);
}

void gi_messages_free(struct gi_messages *messages)
{
    for (size_t i = 0; i < messages->count; i++)
        free(messages->lines[i]);
    free(messages->lines);
    *messages = (struct gi_messages){ 0 };
}

char *gi_file_tally_label(const struct gi_file_tally *tally)
{
    int others = tally->count - 1;
    return others ? gi_sprintf("%s and %d more file%s", tally->first_path, others,
                               gi_plural((uint64_t)others))
                  : gi_copy(tally->first_path);
}

void gi_messages_add_tally(struct gi_messages *messages, const char *step,
                           const struct gi_file_tally *tally, const char *text)
{
    if (tally->count == 0)
        return;
    char *files = gi_file_tally_label(tally);
    gi_messages_add(messages, "[%s] %s: %s", step, files, text);
    free(files);
}
