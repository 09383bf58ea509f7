/* Turns libjpeg's errors, and its warnings of damage, into a gi_error and a longjmp. */
#ifndef GI_CORE_FORMATS_JPEG_ERRORS_H
#define GI_CORE_FORMATS_JPEG_ERRORS_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h> /* it needs FILE */

#include "core/base/error.h"

struct gi_jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf jump;
    const char *path;
    struct gi_error *err; /* of the call under way */
    bool is_in_header;    /* stray bytes there harm no pixel */
};

/* Gives the value for the codec's `err`. */
struct jpeg_error_mgr *gi_jpeg_errors_start(struct gi_jpeg_errors *errors, const char *path);
/* For a callback that has set the error itself. */
void gi_jpeg_abort(struct jpeg_error_mgr *manager) __attribute__((noreturn));

#endif
