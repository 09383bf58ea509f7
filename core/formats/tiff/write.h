/* The directories and strips of a TIFF file, in order. Each directory follows its page's strips. */
#ifndef GI_CORE_FORMATS_TIFF_WRITE_H
#define GI_CORE_FORMATS_TIFF_WRITE_H

#include "core/formats/tiff/handle.h"
#include "core/formats/writer.h"

struct gi_tiff_writer {
    struct gi_tiff tiff; /* needs gi_tiff_close, whether or not the start succeeds */
    const struct gi_layout *layout;
    int page, strip; /* the next to come */
};

bool gi_tiff_writer_start(struct gi_tiff_writer *writer, int fd, const char *name,
                          const struct gi_layout *layout, struct gi_error *err);

/* Takes the next strip as it is to be stored. The last one completes the file. */
bool gi_tiff_writer_append(struct gi_tiff_writer *writer, void *data, size_t bytes,
                           struct gi_error *err);

/* Instead of appending: writes all of an uncompressed file but its pixels, and tells where each
 * page's rows belong. */
bool gi_tiff_writer_lay_out(struct gi_tiff_writer *writer, uint64_t *pixels_at,
                            struct gi_error *err);

#endif
