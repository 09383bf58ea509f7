/* The keys of the operations that read and write files. The core does their work. */
#ifndef GI_CORE_PIPELINE_FILE_OPS_H
#define GI_CORE_PIPELINE_FILE_OPS_H

#include "core/formats/registry.h"
#include "kernels/table.h"

struct gi_load_args {
    const char *also; /* NULL, or the values of all its entries, with line breaks between them */
    const char *path, *list; /* exactly one is set */
    const char *dataset;
    struct gi_slice frames;
    int channel;
    bool has_channel;
    struct gi_optional nodata;
    bool scaled, has_scaled;
    int mask; /* enum gi_masking */
    bool has_mask;
    struct gi_names axes, fields;
};

enum gi_masking { GI_MASK_IGNORE, GI_MASK_APPLY };

enum gi_channel_layout { GI_CHANNELS_AS_SAMPLES, GI_CHANNELS_AS_PAGES };

struct gi_save_args {
    struct gi_destination to;
    int type;                     /* enum gi_sample_type */
    bool has_type, has_same_type; /* `type` is float32 with the second */
    bool exact;
    struct gi_optional nodata;
    struct gi_range range;
    int range_over; /* enum gi_range_over */
    int stretch;    /* enum gi_stretch */
    int colormap;   /* enum gi_colormap */
    bool has_range_over, has_stretch, has_colormap;
    int channels;    /* enum gi_channel_layout */
    int compression; /* enum gi_compression */
    bool alpha, has_alpha;
    bool replace_input;
    const char *dataset;
    /* The formats' own keys, in the order of gi_formats. */
    struct gi_format_keys {
        _Alignas(double) char options[GI_FORMAT_OPTIONS_BYTES];
        bool given[GI_FORMAT_OPTIONS_BYTES]; /* by key */
    } formats[GI_MAX_FORMATS];
};

/* What a `save` step decides of a layout: the format, type, compression, dataset and options. */
struct gi_layout gi_save_layout(const struct gi_save_args *save);
/* Whether the other keys suit this type. With type = same, only the plan can ask. */
struct gi_problem gi_save_check_type(const struct gi_save_args *save, enum gi_sample_type type);

#endif
