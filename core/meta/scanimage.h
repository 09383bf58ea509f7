/* ScanImage's settings: lines such as SI.hChannels.channelSave = [1;2]. */
#ifndef GI_CORE_META_SCANIMAGE_H
#define GI_CORE_META_SCANIMAGE_H

#include "core/meta/plane_map.h"

/* `text` joins the settings and the first page's description. Adds nothing unless it says which
 * channels were saved. */
void gi_scanimage_parse(const char *text, int page_count, struct gi_plane_map *map);

#endif
