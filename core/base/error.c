#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void gi_error_set(struct gi_error *err, enum gi_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->status = status;
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
}

void gi_error_prefix(struct gi_error *err, const char *format, ...)
{
    struct gi_error inner = *err;
    char context[sizeof err->text / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    gi_error_set(err, inner.status, "%s %s", context, inner.text);
}

void gi_error_from_errno(struct gi_error *err, const char *path, const char *action)
{
    int code = errno;
    char buffer[128];
    gi_error_set(err, code == ENOMEM ? GI_BAD_DEVICE : GI_BAD_FILE, "%s: cannot %s: %s", path,
                 action, strerror_r(code, buffer, sizeof buffer));
}
