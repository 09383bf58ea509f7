/* The builder's functions that work on fields. */
#ifndef GI_CORE_GRAPH_FIELD_STEPS_H
#define GI_CORE_GRAPH_FIELD_STEPS_H

#include "core/graph/building.h"

gi_value gi_build_field(struct gi_builder *builder, gi_value frames, const char *name);
gi_value gi_build_select(struct gi_builder *builder, gi_value frames,
                         const struct gi_formula *condition);
gi_value gi_build_channel_pages(struct gi_builder *builder, gi_value frames, int channel);

/* Warns if `load`'s channel keeps every page because nothing says which are channels. */
void gi_check_loaded_channel(const struct gi_building *building, gi_value load);

/* Fails unless the sink's frames have the fields that its paths use. */
void gi_check_path_fields(struct gi_building *building, const struct gi_sink *sink);

#endif
