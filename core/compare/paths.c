#include "core/compare/paths.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/base/messages.h"
#include "core/base/threads.h"
#include "core/compare/images.h"
#include "core/fs/file_list.h"
#include "core/fs/paths.h"

static const char *name_in_tree(const struct gi_file_list *tree, size_t at)
{
    return tree->files[at].path + tree->files[at].below;
}

static void pair_up(const struct gi_file_list *results, const struct gi_file_list *references,
                    struct gi_comparisons *list)
{
    for (size_t a = 0, b = 0; a < results->count || b < references->count;) {
        int order = a == results->count ? 1
                    : b == references->count
                        ? -1
                        : gi_natural_compare(name_in_tree(results, a), name_in_tree(references, b));
        const char *name = order <= 0 ? name_in_tree(results, a) : name_in_tree(references, b);
        const char *result = order <= 0 ? results->files[a++].path : NULL;
        const char *reference = order >= 0 ? references->files[b++].path : NULL;
        struct gi_comparison *comparison = gi_comparisons_add(list, name, NULL, result, reference);
        if (!result)
            gi_comparison_settle(comparison, GI_FOUND_NO_RESULT,
                                 gi_sprintf("only the references have it, as %s", reference));
        else if (!reference)
            gi_comparison_settle(comparison, GI_FOUND_NO_REFERENCE,
                                 gi_sprintf("only the results have it, as %s", result));
    }
}

static int compare_names(const void *left, const void *right)
{
    const struct gi_listed_file *a = left, *b = right;
    return gi_natural_compare(a->path + a->below, b->path + b->below);
}

/* Images of a higher rank count only if both trees have them, so that a stray JPEG among TIFFs is
 * no failure. */
static void keep_comparable(struct gi_file_list *tree, const struct gi_file_list *other, int rank)
{
    for (size_t i = 0; i < tree->count && other->count > 0; i++)
        if (tree->files[i].rank != rank && bsearch(&tree->files[i], other->files, other->count,
                                                   sizeof *other->files, compare_names))
            tree->files[i].rank = rank;
    gi_file_list_keep_rank(tree, rank);
}

enum { TABLE_RANK = INT_MAX - 1 };

static int rank_with_tables(const char *path, bool is_folder)
{
    const struct gi_format *format = is_folder ? NULL : gi_format_of_path(path);
    return format && format->table ? TABLE_RANK : gi_rank_image(path, is_folder);
}

/* Takes the tables out of the list, and tallies them unless `skipped` has some already. */
static void drop_tables(struct gi_file_list *tree, char **skipped)
{
    struct gi_file_tally tables = { 0 };
    for (size_t i = 0; i < tree->count; i++)
        if (tree->files[i].rank == TABLE_RANK)
            gi_file_tally_add(&tables, tree->files[i].path);
    if (tables.count > 0 && !*skipped) {
        char *label = gi_file_tally_label(&tables);
        *skipped = gi_sprintf(
            "%s: skipped, as folders are compared by their images; compare tables by name", label);
        free(label);
    }
    size_t kept = 0;
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->files[i].rank == TABLE_RANK)
            free(tree->files[i].path);
        else
            tree->files[kept++] = tree->files[i];
    }
    tree->count = kept;
}

static bool list_trees(const char *result, const char *reference, struct gi_comparisons *list,
                       struct gi_error *err)
{
    struct gi_file_list results = { 0 }, references = { 0 };
    bool ok = gi_tree_list(result, INT_MAX, rank_with_tables, &results, err) &&
              gi_tree_list(reference, INT_MAX, rank_with_tables, &references, err);
    drop_tables(&results, &list->warning);
    drop_tables(&references, &list->warning);
    ok = ok && (results.count + references.count > 0 ||
                gi_fail(err, GI_BAD_FILE, "neither %s nor %s holds an image", result, reference));
    int rank = GI_MIN(gi_file_list_lowest_rank(&results), gi_file_list_lowest_rank(&references));
    keep_comparable(&results, &references, rank);
    keep_comparable(&references, &results, rank);
    if (ok)
        pair_up(&results, &references, list);
    gi_file_list_free(&results);
    gi_file_list_free(&references);
    return ok;
}

static bool list_pairs(const char *result, const char *reference, struct gi_comparisons *list,
                       struct gi_error *err)
{
    struct stat a, b;
    if (stat(result, &a) != 0)
        return gi_fail_errno(err, result, "open");
    if (stat(reference, &b) != 0)
        return gi_fail_errno(err, reference, "open");
    bool is_tree = S_ISDIR(a.st_mode) && !gi_format_of_folder(result);
    if (is_tree != (S_ISDIR(b.st_mode) && !gi_format_of_folder(reference)))
        return gi_fail(err, GI_BAD_FILE, "%s is a folder and %s is not: give two of a kind",
                       is_tree ? result : reference, is_tree ? reference : result);
    if (is_tree)
        return list_trees(result, reference, list, err);
    gi_comparisons_add(list, gi_path_name(result), NULL, result, reference);
    return true;
}

struct batch {
    struct gi_comparing *comparing;
    const struct gi_tolerance *tolerance;
    struct gi_comparisons *list;
};

static void compare_pair(void *context, size_t item)
{
    const struct batch *batch = context;
    struct gi_comparison *comparison = &batch->list->all[item];
    size_t threads = GI_DIV_UP((size_t)batch->comparing->threads, batch->list->count);
    comparison->tolerance = *batch->tolerance;
    if (comparison->result && comparison->reference)
        gi_compare_images(batch->comparing, (int)threads, comparison->result, comparison);
}

void gi_compare_paths(struct gi_comparing *comparing, const char *result, const char *reference,
                      const struct gi_tolerance *tolerance, struct gi_comparisons *list)
{
    struct gi_error err;
    if (list_pairs(result, reference, list, &err))
        gi_parallel_for(comparing->threads, list->count, compare_pair,
                        &(struct batch){ comparing, tolerance, list });
    else
        gi_comparison_fail(gi_comparisons_add(list, result, NULL, result, reference), &err);
}
