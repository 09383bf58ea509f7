/* The keys of the steps that write files: a path, its reference for `gpuimg check`, and a table's
 * columns. */
#ifndef GI_KERNELS_TABLE_H
#define GI_KERNELS_TABLE_H

#include <math.h>
#include <strings.h>

#include "kernels/frame_op.h"
#include "kernels/op.h"

struct gi_tolerance {
    double atol, rtol, ulp;
    struct gi_portion max_bad;
};

struct gi_expectation {
    const char *path; /* or NULL */
    struct gi_tolerance tolerance;
};

struct gi_destination {
    const char *path; /* NULL if an optional table is not asked for */
    struct gi_expectation expect;
};

struct gi_table_keys {
    struct gi_destination to;
    struct gi_names columns; /* none means all */
};

/* Whether the table has this column, so that an operation can skip the work of the others. */
static inline bool gi_table_wants(const struct gi_table_keys *keys, const char *column)
{
    for (int i = 0; i < keys->columns.count; i++)
        if (strcasecmp(keys->columns.all[i].name, column) == 0)
            return true;
    return keys->columns.count == 0;
}

/* `at` is the offset of a struct gi_expectation in the operation's args. */
#define GI_TOLERANCE_PARAM(at, key, kind, text)                                                    \
    {                                                                                              \
        .name = #key, .type = (kind),                                                              \
        .offset = (at) + offsetof(struct gi_expectation, tolerance.key),                           \
        .max = (kind) == GI_PARAM_NUMBER ? INFINITY : 0, .default_value = "0", .not_hashed = true, \
        .help = "for check: " text                                                                 \
    }

#define GI_EXPECT_PARAMS(at)                                                                      \
    { .name = "expect",                                                                           \
      .type = GI_PARAM_TEMPLATE,                                                                  \
      .offset = (at) + offsetof(struct gi_expectation, path),                                     \
      .not_hashed = true,                                                                         \
      .help = "for check: the path of the reference" },                                           \
        GI_TOLERANCE_PARAM(at, atol, GI_PARAM_NUMBER, "the absolute tolerance"),                  \
        GI_TOLERANCE_PARAM(at, rtol, GI_PARAM_NUMBER, "the tolerance relative to the reference"), \
        GI_TOLERANCE_PARAM(at, ulp, GI_PARAM_NUMBER, "the tolerance in float32 steps"),           \
        GI_TOLERANCE_PARAM(at, max_bad, GI_PARAM_PORTION, "samples of each file that may fail")

/* For a step that only writes a table. `at` is the offset of a struct gi_table_keys. */
#define GI_TABLE_PARAMS(at)                                                 \
    { .name = "path",                                                       \
      .type = GI_PARAM_TEMPLATE,                                            \
      .offset = (at),                                                       \
      .not_hashed = true,                                                   \
      .required = true,                                                     \
      .writes = GI_WRITES_RECORDS,                                          \
      .help = "ends in .csv or .json; may hold the placeholders of save" }, \
        { .name = "columns",                                                \
          .type = GI_PARAM_NAMES,                                           \
          .offset = (at) + offsetof(struct gi_table_keys, columns),         \
          .help = "the columns and fields to write, in order" },            \
        GI_EXPECT_PARAMS((at) + offsetof(struct gi_destination, expect))

/* For a step that has a result, and may also write a table. */
#define GI_SIDE_TABLE_PARAMS(at)                                                                 \
    { .name = "table",                                                                           \
      .type = GI_PARAM_TEMPLATE,                                                                 \
      .offset = (at),                                                                            \
      .not_hashed = true,                                                                        \
      .writes = GI_WRITES_RECORDS,                                                               \
      .help = "a .csv or .json file for what was measured; may hold the placeholders of save" }, \
        GI_EXPECT_PARAMS((at) + offsetof(struct gi_destination, expect))

#endif
