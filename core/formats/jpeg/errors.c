#include "core/formats/jpeg/errors.h"

#include <jerror.h>

void gi_jpeg_abort(struct jpeg_error_mgr *manager)
{
    longjmp(((struct gi_jpeg_errors *)manager)->jump, 1);
}

static void on_error(j_common_ptr codec)
{
    struct gi_jpeg_errors *errors = (struct gi_jpeg_errors *)codec->err;
    char cause[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, cause);
    gi_error_set(errors->err,
                 codec->err->msg_code == JERR_OUT_OF_MEMORY ? GI_BAD_DEVICE : GI_BAD_FILE,
                 "%s: %s: %s", errors->path,
                 codec->is_decompressor ? "cannot read this JPEG" : "cannot write", cause);
    gi_jpeg_abort(codec->err);
}

/* libjpeg only warns of damage, and then makes up the pixels. */
static void on_message(j_common_ptr codec, int level)
{
    int code = codec->err->msg_code;
    bool is_harmless =
        code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
        (code == JWRN_EXTRANEOUS_DATA && ((struct gi_jpeg_errors *)codec->err)->is_in_header);
    if (level < 0 && !is_harmless)
        on_error(codec);
}

struct jpeg_error_mgr *gi_jpeg_errors_start(struct gi_jpeg_errors *errors, const char *path)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->path = path;
    return &errors->manager;
}
