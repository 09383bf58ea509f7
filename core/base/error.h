/* Errors are returned to the caller as text; only cli/ prints them. */
#ifndef GI_CORE_BASE_ERROR_H
#define GI_CORE_BASE_ERROR_H

#include "kernels/common.h"

GI_BEGIN_C

#define GI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* These are the exit codes. */
enum gi_status {
    GI_OK = 0,
    GI_DIFFERENT = 1,
    GI_BAD_USAGE = 2,
    GI_BAD_FILE = 3,
    GI_BAD_DEVICE = 4, /* or too little memory */
};

struct gi_error {
    enum gi_status status;
    char text[2048];
};

void gi_error_set(struct gi_error *err, enum gi_status status, const char *format, ...)
    GI_PRINTF(3);
void gi_error_prefix(struct gi_error *err, const char *format, ...) GI_PRINTF(2);
void gi_error_from_errno(struct gi_error *err, const char *path, const char *action);

/* These set the error and evaluate to false. They are macros so that static analysis sees that. */
#define gi_fail(...) (gi_error_set(__VA_ARGS__), false)
/* Puts context and a space before the text. */
#define gi_error_wrap(...) (gi_error_prefix(__VA_ARGS__), false)
/* "PATH: cannot ACTION: cause" */
#define gi_fail_errno(err, path, action) (gi_error_from_errno(err, path, action), false)

GI_END_C

#endif
