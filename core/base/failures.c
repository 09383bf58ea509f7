#include "core/base/failures.h"

#include <pthread.h>

#include "core/base/memory.h"
#include "core/base/text.h"

enum { RECENT_ENTRIES = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_repeat(const struct gi_failures *failures, const char *file, const char *cause)
{
    for (size_t i = 1; i <= failures->count && i <= RECENT_ENTRIES; i++) {
        const struct gi_failure *earlier = &failures->all[failures->count - i];
        if (strcmp(earlier->cause, cause) == 0 ||
            (file && earlier->file && strcmp(earlier->file, file) == 0))
            return true;
    }
    return false;
}

bool gi_failures_add(struct gi_failures *failures, const char *file, const struct gi_error *err)
{
    pthread_mutex_lock(&lock);
    bool is_new = !is_repeat(failures, file, err->text);
    failures->status = GI_MAX(failures->status, err->status);
    if (is_new)
        *GI_APPEND(failures->all, failures->count) =
            (struct gi_failure){ file ? gi_copy(file) : NULL, gi_copy(err->text) };
    pthread_mutex_unlock(&lock);
    return is_new;
}

void gi_failures_free(struct gi_failures *failures)
{
    for (size_t i = 0; i < failures->count; i++) {
        free(failures->all[i].file);
        free(failures->all[i].cause);
    }
    free(failures->all);
    *failures = (struct gi_failures){ 0 };
}
