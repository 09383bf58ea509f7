/* Every image file below a folder. Unlike a `**` pattern, it follows links to folders. */
#ifndef GI_CORE_FS_TREE_H
#define GI_CORE_FS_TREE_H

#include "core/fs/file_list.h"

/* In natural order, without hidden names. The list may be empty. Files directly in the folder are
 * at depth 1. */
bool gi_tree_list(const char *folder, int max_depth, gi_name_filter *is_image,
                  struct gi_file_list *list, struct gi_error *err);

#endif
