#ifndef GI_CORE_FORMATS_SHAPE_LIMITS_H
#define GI_CORE_FORMATS_SHAPE_LIMITS_H

#include "core/base/error.h"

/* Takes the size that a file claims, if a frame may have it. */
static inline bool gi_accept_shape(const char *path, uint32_t width, uint32_t height,
                                   uint32_t channels, struct gi_shape *shape, struct gi_error *err)
{
    if (width < 1 || width > GI_MAX_WIDTH || height < 1 || height > GI_MAX_HEIGHT || channels < 1 ||
        channels > GI_MAX_CHANNELS)
        return gi_fail(
            err, GI_BAD_FILE,
            "%s: a frame of %ux%u and %u channel(s) is outside the limits of %dx%d and %d", path,
            width, height, channels, GI_MAX_WIDTH, GI_MAX_HEIGHT, GI_MAX_CHANNELS);
    *shape = (struct gi_shape){ (int)width, (int)height, (int)channels };
    return true;
}

#define gi_fail_too_few_bytes(err, path) \
    gi_fail(err, GI_BAD_FILE, "%s: the file claims more pixels than its bytes can hold", path)

#endif
