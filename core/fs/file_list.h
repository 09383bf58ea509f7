/* The files that a `load` step names. */
#ifndef GI_CORE_FS_FILE_LIST_H
#define GI_CORE_FS_FILE_LIST_H

#include "core/base/error.h"

struct gi_listed_file {
    char *path;
    size_t below; /* path + below is the part under the folder, or the pattern's fixed part */
    int rank;     /* see gi_image_rank; 0 if a name or a pattern chose it */
};

struct gi_file_list {
    struct gi_listed_file *files;
    size_t count;        /* at least 1 */
    bool named_outright; /* one file, rather than a folder, pattern or list */
    const char *pattern; /* if the path has fields: its part after `below`; otherwise NULL */
    size_t left_out;     /* images of other ranks */
};

/* -1 if the path is no image. A folder gives only its images of the lowest rank that it has. */
typedef int gi_image_rank(const char *path, bool is_folder);

/* A file, a folder or a pattern, in natural order. Fails if nothing is there. Braces are the
 * fields of path_pattern.h, unless they match files as plain text. `path` must outlive the list. */
bool gi_file_list_find(const char *path, gi_image_rank *rank_of, struct gi_file_list *list,
                       struct gi_error *err);

/* path_list.c. What each of the paths gives, in their order. `others` has a path on each line. A
 * path that gives nothing stays as a file that cannot be read. */
bool gi_file_list_join(const char *first, const char *others, gi_image_rank *rank_of,
                       struct gi_file_list *list, struct gi_error *err);

/* path_list.c. A text file of paths, in its order. The files need not exist. `below` skips the
 * folders that all of them share. */
bool gi_file_list_read(const char *list_path, struct gi_file_list *list, struct gi_error *err);

/* tree.c. Every image below a folder, in natural order, without hidden names; there may be none.
 * Unlike `**`, it follows links to folders. Files directly in the folder are at depth 1. */
bool gi_tree_list(const char *folder, int max_depth, gi_image_rank *rank_of,
                  struct gi_file_list *list, struct gi_error *err);

/* INT_MAX if the list is empty. */
int gi_file_list_lowest_rank(const struct gi_file_list *list);
void gi_file_list_keep_rank(struct gi_file_list *list, int rank);

/* Into natural order, without repeats. */
void gi_file_list_sort(struct gi_file_list *list);

void gi_file_list_free(struct gi_file_list *list);

/* Like strcmp, with f2 before f10. Only equal strings compare equal. */
int gi_natural_compare(const char *a, const char *b);

#endif
