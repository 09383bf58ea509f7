/* What `info` shows of a file's place, scale and axes: those of its first frame. */
#ifndef GI_CLI_INFO_METADATA_H
#define GI_CLI_INFO_METADATA_H

#include "core/base/json.h"
#include "core/formats/registry.h"

void cli_print_metadata(const struct gi_image_file *file);
void cli_add_metadata(struct gi_json *json, const struct gi_image_file *file);

#endif
