#include "core/fs/file_list.h"

#include <errno.h>
#include <fts.h>

#include "core/base/memory.h"
#include "core/base/text.h"

static bool visit(FTS *walk, FTSENT *entry, int max_depth, gi_image_rank *rank_of, size_t below,
                  struct gi_file_list *list, struct gi_error *err)
{
    bool is_hidden = entry->fts_level > 0 && entry->fts_name[0] == '.';
    bool is_folder = entry->fts_info == FTS_D,
         is_file = !is_folder && entry->fts_info != FTS_DP && entry->fts_info != FTS_DC;
    int rank = !is_hidden && entry->fts_level > 0 && (is_folder || is_file)
                   ? rank_of(entry->fts_path, is_folder)
                   : -1;
    if (rank >= 0)
        *GI_APPEND(list->files, list->count) =
            (struct gi_listed_file){ gi_copy(entry->fts_path), below, rank };
    if (is_hidden || (is_folder && (rank >= 0 || entry->fts_level >= max_depth)))
        return fts_set(walk, entry, FTS_SKIP) == 0;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        errno = entry->fts_errno;
        return gi_fail_errno(err, entry->fts_path, "list");
    }
    return true;
}

bool gi_tree_list(const char *folder, int max_depth, gi_image_rank *rank_of,
                  struct gi_file_list *list, struct gi_error *err)
{
    *list = (struct gi_file_list){ 0 };
    size_t length = strlen(folder), below = length + (folder[length - 1] != '/');
    FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_LOGICAL, NULL);
    if (!walk)
        return gi_fail_errno(err, folder, "list");
    bool ok = true;
    for (FTSENT *entry; ok && (errno = 0, entry = fts_read(walk));)
        ok = visit(walk, entry, max_depth, rank_of, below, list, err);
    ok = ok && (errno == 0 || gi_fail_errno(err, folder, "list"));
    fts_close(walk);
    gi_file_list_sort(list);
    return ok;
}
