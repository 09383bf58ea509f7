/* The contract of an operation, which a pipeline step names with `op`.
 *
 * One descriptor drives parsing, validation, help and tests. `lower` turns a step into kernels. */
#ifndef GI_KERNELS_OP_H
#define GI_KERNELS_OP_H

#include "kernels/kernel.h"
#include "kernels/measure/statistic.h"
#include "kernels/pointwise/opcode.h"

GI_BEGIN_C

/* An entry of `in`, or a key that names an image. */
struct gi_operand {
    enum { GI_OPERAND_NONE, GI_OPERAND_IMAGE, GI_OPERAND_NUMBER } kind;
    int image; /* index into the pipeline's symbols */
    float number;
};

/* Different images, from a list of names. With one more they are still a kernel's inputs. */
struct gi_operand_list {
    struct gi_operand all[GI_MAX_INPUTS - 1];
    int count;
};

/* A number that may be absent, or be the word `none`. */
struct gi_optional {
    enum { GI_OPTIONAL_ABSENT, GI_OPTIONAL_NONE, GI_OPTIONAL_NUMBER } kind;
    double number;
};

/* A Python-style slice START:STOP:STEP, or a single position in `start`. */
struct gi_slice {
    enum { GI_SLICE_ALL, GI_SLICE_RANGE, GI_SLICE_ONE } kind;
    bool has_start, has_stop;
    int64_t start, stop, step;
};

/* `LO, HI`, `LO%, HI%` or `auto`; always low < high. `auto` is 0% to 100%. */
struct gi_range {
    enum { GI_RANGE_ABSENT, GI_RANGE_VALUES, GI_RANGE_PERCENTILES } kind;
    double low, high;
};

/* A count, or a percentage of some whole. */
struct gi_portion {
    double amount;
    bool is_percent;
};

struct gi_pair {
    double x, y;
};

struct gi_triple {
    double values[3]; /* a single number fills all three */
    int count;        /* how many were typed */
};

/* A matrix typed in the pipeline, or the name of an image that holds one. */
struct gi_matrix {
    struct gi_size size;
    double *values; /* row after row, owned by the pipeline; NULL for an image */
    struct gi_operand image;
};

/* A list with commas. An entry is NAME, or NAME=VALUE if the key `takes_values`. */
struct gi_name {
    char *name, *value; /* the value may be NULL */
};

struct gi_names {
    struct gi_name *all; /* owned by the pipeline */
    int count;
};

/* Each comment gives the C type of the field. An absent key with no default leaves it zero. */
enum gi_param_type {
    GI_PARAM_BOOL,      /* bool */
    GI_PARAM_INT,       /* int, within min..max */
    GI_PARAM_NUMBER,    /* double, finite and within min..max unless both are 0 */
    GI_PARAM_SIZE,      /* struct gi_size, from N or WxH, each within min..max */
    GI_PARAM_PAIR,      /* struct gi_pair, from N or XxY, each within min..max */
    GI_PARAM_TRIPLE,    /* struct gi_triple, from N, XxY or XxYxZ, each within min..max */
    GI_PARAM_MATRIX,    /* struct gi_matrix */
    GI_PARAM_CHOICE,    /* int, an index into `choices` */
    GI_PARAM_PATH,      /* const char *, not empty, owned by the pipeline */
    GI_PARAM_TEMPLATE,  /* a path with valid {placeholders} */
    GI_PARAM_IMAGE,     /* struct gi_operand, an image's name */
    GI_PARAM_IMAGES,    /* struct gi_operand_list */
    GI_PARAM_RESULT,    /* struct gi_operand, a name for a second result */
    GI_PARAM_OPTIONAL,  /* struct gi_optional */
    GI_PARAM_SLICE,     /* struct gi_slice */
    GI_PARAM_RANGE,     /* struct gi_range */
    GI_PARAM_PORTION,   /* struct gi_portion */
    GI_PARAM_FORMULA,   /* struct gi_formula; if it names an image, the step has no `in` */
    GI_PARAM_CONDITION, /* struct gi_formula, over fields */
    GI_PARAM_NAME,      /* const char *, a word of letters, digits and _ */
    GI_PARAM_NAMES,     /* struct gi_names, of such words; none comes twice */
};

/* An invalid choice that users are likely to type, and the advice to print for it. */
struct gi_refusal {
    const char *word, *advice;
};

struct gi_param {
    const char *name;
    enum gi_param_type type;
    size_t offset;
    bool required;
    bool is_main; /* a bare value on a command line sets it; see core/pipeline/main_keys.h */
    const char *default_value; /* the default, as a user would type it */
    double min, max;
    bool takes_nan;                    /* GI_PARAM_NUMBER: nan is valid too */
    const char *const *choices;        /* ends with NULL */
    const struct gi_refusal *refusals; /* ends with a NULL word */
    bool takes_number;                 /* GI_PARAM_IMAGE: a number will do too */
    bool changes_image; /* GI_PARAM_IMAGE: the result replaces this image, unless `out` is given */
    bool not_hashed;    /* left out of the resume fingerprint, as it cannot change an output */
    bool names_fields;  /* GI_PARAM_NAME and NAMES: each must be a field, or one of `choices` */
    bool takes_values;  /* GI_PARAM_NAMES */
    bool has_given;     /* `given_offset` locates a bool that is set if the key was typed */
    size_t given_offset;
    /* Marks the path of a table. The field is the start of a struct gi_destination. */
    enum { GI_WRITES_NOTHING, GI_WRITES_RECORDS, GI_WRITES_HISTOGRAM } writes;
    /* Optional. If the key was typed, this sets what it implies for the others, before `check`. */
    void (*implies)(void *args);
    const char *help;
};

/* What `check` found wrong with a step. */
struct gi_problem {
    const char *key; /* the key whose line is reported; NULL for the section header */
    const char *cause;
};

/* A handle to a node of the graph under construction. */
typedef int gi_value;
enum { GI_NO_VALUE = -1 };

/* Which frames are combined. All zero combines the whole series into a single. */
struct gi_grouping {
    const char *over; /* "all", "file" or a key; NULL means "all" */
    bool has_over;    /* whether it was typed */
    struct gi_names by;
    int size;   /* if not 0, each run of frames is split into groups of this size */
    int window; /* if not 0, each frame gets a rolling window of this many frames */
    int lead;   /* frames of that window before its own frame */
};

/* The keys `over` and `by`. `at` is the offset of a struct gi_grouping in the operation's args. */
#define GI_GROUPING_PARAMS(at)                                                                    \
    { .name = "over",                                                                             \
      .type = GI_PARAM_NAME,                                                                      \
      .offset = (at) + offsetof(struct gi_grouping, over),                                        \
      .default_value = "all",                                                                     \
      .choices = (const char *const[]){ "all", "file", "z", "t", NULL },                          \
      .names_fields = true,                                                                       \
      .has_given = true,                                                                          \
      .given_offset = (at) + offsetof(struct gi_grouping, has_over),                              \
      .help = "groups the whole series, each file, or the frames that differ only in this key" }, \
    {                                                                                             \
        .name = "by", .type = GI_PARAM_NAMES, .offset = (at) + offsetof(struct gi_grouping, by),  \
        .names_fields = true,                                                                     \
        .help = "instead of over: one group for each combination of these fields"                 \
    }

struct gi_formula;
struct gi_table_keys;

/* Adds nodes to the graph. The builder records the first error and then returns GI_NO_VALUE, so
 * `lower` need not check for errors. `args` must live as long as the pipeline. */
struct gi_builder {
    /* GI_NO_VALUE for an absent operand. */
    gi_value (*operand)(struct gi_builder *, struct gi_operand);
    bool (*is_series)(struct gi_builder *, gi_value);
    /* One float32 op, on as many values as the opcode takes. Consecutive ops are fused. */
    gi_value (*pointwise)(struct gi_builder *, enum gi_opcode, const gi_value *in);
    /* Runs the kernel on each frame. */
    gi_value (*map)(struct gi_builder *, const struct gi_kernel *, const void *args,
                    const gi_value *in, int in_count);
    /* Runs `total = kernel(total, frame)` over each group's frames in order. The total is float64
     * and starts as the single `start`, or as zero if that is GI_NO_VALUE. */
    gi_value (*fold)(struct gi_builder *, const struct gi_kernel *, const void *args,
                     gi_value start, gi_value frames, struct gi_grouping);
    /* Runs the kernel on the same rows of all of a group's frames at once. */
    gi_value (*gather)(struct gi_builder *, const struct gi_kernel *, const void *args,
                       gi_value frames, struct gi_grouping);
    /* Runs a frame operation, whose result is frames or records. `pointwise` takes records beside
     * an image: it reads column 0, from the channel's row if there are several rows. */
    gi_value (*frame_op)(struct gi_builder *, const struct gi_frame_op *, const void *args,
                         const gi_value *in, int in_count, struct gi_grouping);
    /* The records of gi_statistic_op. */
    gi_value (*measure)(struct gi_builder *, struct gi_measure, gi_value frames);
    /* Writes records as a table, unless the path is NULL. Each row also says which frame it is
     * from. */
    void (*table)(struct gi_builder *, const struct gi_table_keys *, gi_value records);
    /* The name that the pipeline gives an image. */
    const char *(*name)(struct gi_builder *, struct gi_operand);
    /* A numeric field of each frame. Like a measure, only `pointwise` takes it. */
    gi_value (*field)(struct gi_builder *, gi_value frames, const char *name);
    /* The frames for which the condition holds. */
    gi_value (*select)(struct gi_builder *, gi_value frames, const struct gi_formula *condition);
    /* One channel's pages of a grey hyperstack. GI_NO_VALUE if the frames are none of that kind. */
    gi_value (*channel_pages)(struct gi_builder *, gi_value frames, int channel);
    /* Gives a GI_PARAM_RESULT its value. */
    void (*define)(struct gi_builder *, struct gi_operand name, gi_value);
    /* Allocates zeroed memory that lives as long as the graph, for args that `lower` computes. */
    void *(*own)(struct gi_builder *, size_t bytes);
    /* Constant weights, for a kernel that takes them. `values` must live as long as the graph. */
    gi_value (*weights)(struct gi_builder *, struct gi_size, const float *values);
    /* The size of an image used as weights. Records an error and returns 1x1 if it is
     * unsuitable. */
    struct gi_size (*weights_size)(struct gi_builder *, gi_value);
};

enum gi_role {
    GI_ROLE_COMPUTE,
    GI_ROLE_LOAD,  /* args are struct gi_load_args */
    GI_ROLE_SAVE,  /* args are struct gi_save_args; there is no result */
    GI_ROLE_TABLE, /* `lower` calls the builder's `table`; there is no result */
};

enum { GI_ANY_COUNT = 1 << 16 };

struct gi_op {
    const char *name;
    const char *summary; /* one sentence */
    const char *example; /* a section, as typed */
    enum gi_role role;
    int min_inputs, max_inputs;    /* entries of `in` */
    bool takes_numbers;            /* entries may be numbers, if at least one is an image */
    const struct gi_param *params; /* ends with a NULL name; may be NULL */
    size_t args_size;
    /* Optional. Checks rules that involve several keys. A NULL cause means that the step is
     * valid. */
    struct gi_problem (*check)(const void *args);
    gi_value (*lower)(const void *args, const gi_value *in, int in_count, struct gi_builder *);
};

static inline bool gi_op_writes(const struct gi_op *op)
{
    return op->role == GI_ROLE_SAVE || op->role == GI_ROLE_TABLE;
}

/* Every operation, in the order of the manual; ends with NULL. */
extern const struct gi_op *const gi_ops[];

GI_END_C

#endif
