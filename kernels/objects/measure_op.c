/* The keys of `measure`, and the names of its columns. */
#include <stdio.h>

#include "kernels/objects/object_record.h"

enum { PIXELS, PHYSICAL };

struct measure_args {
    struct gi_table_keys table;
    struct gi_operand_list values;
    int units;
};

#define AT(field) offsetof(struct measure_args, field)

static const struct gi_param params[] = {
    GI_TABLE_PARAMS(AT(table)),
    { .name = "values",
      .type = GI_PARAM_IMAGES,
      .offset = AT(values),
      .help = "up to 7 images, whose mean, min, max, sum and std are taken over each object" },
    { .name = "units",
      .type = GI_PARAM_CHOICE,
      .offset = AT(units),
      .choices = (const char *const[]){ "pixels", "physical", NULL },
      .default_value = "pixels",
      .help = "physical gives positions, lengths and areas in the unit of the pixel size" },
    { 0 },
};

static const char *column_name(struct gi_builder *builder, const char *image, const char *statistic)
{
    size_t bytes = strlen(image) + strlen(statistic) + sizeof "_";
    char *name = builder->own(builder, bytes);
    snprintf(name, bytes, "%s_%s", image, statistic);
    return name;
}

static gi_value lower(const void *args, const gi_value *in, int in_count,
                      struct gi_builder *builder)
{
    (void)in_count;
    const struct measure_args *keys = args;
    struct gi_object_table *table = builder->own(builder, sizeof *table);
    gi_object_table_init(table, keys->units == PHYSICAL, keys->values.count);
    struct gi_column *column = table->columns + GI_SHAPE_COLUMNS + GI_HIDDEN_COLUMNS;
    gi_value inputs[GI_MAX_INPUTS] = { in[0] };
    for (int i = 0; i < keys->values.count; i++) {
        struct gi_operand image = keys->values.all[i];
        inputs[1 + i] = builder->operand(builder, image);
        for (int j = 0; j < GI_VALUE_COLUMNS; j++)
            column++->name =
                column_name(builder, builder->name(builder, image), gi_value_columns[j]);
    }
    builder->table(builder, &keys->table,
                   builder->frame_op(builder, &gi_measure_op, table, inputs, 1 + keys->values.count,
                                     (struct gi_grouping){ 0 }));
    return GI_NO_VALUE;
}

const struct gi_op gi_op_measure = {
    .name = "measure",
    .summary = "Writes a table with a row for each object of a label image.",
    .example = "[raw]\nop = load\npath = frames\n\n[threshold]\n\n[label]\n\n"
               "[measure]\nvalues = raw\npath = objects.csv\n",
    .role = GI_ROLE_TABLE,
    .min_inputs = 1,
    .max_inputs = 1,
    .params = params,
    .args_size = sizeof(struct measure_args),
    .lower = lower,
};
