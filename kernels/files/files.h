/* The keys of `load` and `save`. The core does their work. */
#ifndef GI_KERNELS_FILES_FILES_H
#define GI_KERNELS_FILES_FILES_H

#include "kernels/files/expect.h"
#include "kernels/samples/type.h"

enum gi_format { GI_FORMAT_TIFF, GI_FORMAT_PNG };
enum gi_compression { GI_UNCOMPRESSED, GI_DEFLATE, GI_ZSTD, GI_LZW };

struct gi_load_args {
    const char *path, *list; /* exactly one is set */
    struct gi_slice frames;
    int channel;
    bool has_channel;
    struct gi_optional nodata;
};

struct gi_save_args {
    const char *path;
    int type; /* enum gi_sample_type */
    bool has_type;
    struct gi_optional nodata;
    struct gi_range range;
    int compression; /* enum gi_compression */
    bool replace_input;
    struct gi_expectation expect;
};

/* By the path's ending, in any letter case. False if that is no image's. */
bool gi_format_from_path(const char *path, enum gi_format *format);

#endif
