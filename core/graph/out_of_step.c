#include "core/graph/out_of_step.h"

#include <ctype.h>

#include "core/base/memory.h"
#include "core/fs/folders.h"
#include "core/fs/paths.h"

enum { MOST_STARS = 4 };

static const struct gi_input *input_at(const struct gi_graph *graph, const struct gi_node *node,
                                       int position)
{
    return &graph->inputs->files[node->frames[position].file];
}

static const char *name_at(const struct gi_graph *graph, const struct gi_node *node, int position)
{
    return gi_path_name(input_at(graph, node, position)->image.path);
}

/* The length of the ending that all names share, such as _B4.tif, without any digits at its start.
 */
static size_t shared_ending(const struct gi_graph *graph, const struct gi_node *node)
{
    const char *first = name_at(graph, node, 0), *end = first + strlen(first);
    size_t shared = strlen(first);
    for (int i = 1; i < node->frame_count; i++) {
        const char *name = name_at(graph, node, i);
        size_t length = strlen(name), same = 0;
        while (same < GI_MIN(shared, length) && name[length - 1 - same] == *(end - 1 - same))
            same++;
        shared = same;
    }
    while (shared > 0 && isdigit((unsigned char)*(end - shared)))
        shared--;
    return shared;
}

/* The last run of digits before that ending, or -1. */
static long long file_number(const char *name, size_t ending)
{
    const char *end = name + strlen(name) - ending;
    while (end > name && !isdigit((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > name && isdigit((unsigned char)start[-1]))
        start--;
    return start == end || end - start > 18 ? -1 : strtoll(start, NULL, 10);
}

/* The first position at which the files' numbers advance differently, or -1. */
static int find_uneven_step(const struct gi_graph *graph, const struct gi_node *a,
                            const struct gi_node *b)
{
    size_t a_ending = shared_ending(graph, a), b_ending = shared_ending(graph, b);
    for (int i = 1; i < GI_MIN(a->frame_count, b->frame_count); i++) {
        if (a->frames[i - 1].file == a->frames[i].file ||
            b->frames[i - 1].file == b->frames[i].file)
            continue;
        long long a0 = file_number(name_at(graph, a, i - 1), a_ending),
                  a1 = file_number(name_at(graph, a, i), a_ending);
        long long b0 = file_number(name_at(graph, b, i - 1), b_ending),
                  b1 = file_number(name_at(graph, b, i), b_ending);
        if (a0 >= 0 && a1 >= 0 && b0 >= 0 && b1 >= 0 && a1 - a0 != b1 - b0)
            return i;
    }
    return -1;
}

/* What the stars of a load's pattern matched, for each frame. A folder's one star is the stem. */
struct stars {
    struct gi_text_part (*matched)[MOST_STARS];
    const char *pattern, *places[MOST_STARS]; /* NULL places for a folder */
    int count;
};

/* There are none for a slice, which may be offset on purpose, or for a list. */
static struct stars find_stars(const struct gi_graph *graph, const struct gi_node *node)
{
    const struct gi_input *first = input_at(graph, node, 0);
    struct stars stars = { .pattern = first->args->path };
    if (!first->was_found || first->args->frames.kind != GI_SLICE_ALL ||
        node->origin != graph->inputs->sources[first->step].frames)
        return stars;
    bool is_folder = strlen(stars.pattern) <= first->below;
    stars.matched = gi_alloc((size_t)node->frame_count, sizeof *stars.matched);
    for (int i = 0; i < node->frame_count; i++) {
        const struct gi_input *input = input_at(graph, node, i);
        struct gi_path_match match = {
            .stars = { { { input->fields.stem, strlen(input->fields.stem) } }, 1 }
        };
        if (!is_folder && (gi_pattern_fields(stars.pattern + input->below).count > 0 ||
                           !gi_pattern_match(stars.pattern + input->below,
                                             input->image.path + input->below, &match)))
            return (struct stars){ stars.matched, .count = 0 };
        stars.count = GI_MIN(match.stars.count, MOST_STARS);
        for (int star = 0; star < stars.count; star++) {
            stars.matched[i][star] = match.stars.all[star];
            stars.places[star] = match.star_places.all[star].chars;
        }
    }
    return stars;
}

static int compare_parts(const void *left, const void *right)
{
    const struct gi_text_part *a = left, *b = right;
    return a->length != b->length ? (a->length < b->length ? -1 : 1)
                                  : memcmp(a->chars, b->chars, a->length);
}

/* If both series have some of the same names, a pair whose names differ is suspect. Gives the first
 * such position, or -1. */
static int find_stranger(const struct stars *a, const struct stars *b, int star, int count)
{
    int first = 0;
    while (first < count && compare_parts(&a->matched[first][star], &b->matched[first][star]) == 0)
        first++;
    if (first == count)
        return -1;
    struct gi_text_part *sorted = GI_NEW(struct gi_text_part, (size_t)count);
    for (int i = 0; i < count; i++)
        sorted[i] = b->matched[i][star];
    qsort(sorted, (size_t)count, sizeof *sorted, compare_parts);
    bool overlap = false;
    for (int i = 0; i < count && !overlap; i++)
        overlap =
            bsearch(&a->matched[i][star], sorted, (size_t)count, sizeof *sorted, compare_parts);
    free(sorted);
    return overlap ? first : -1;
}

/* The pattern with a field in the star's place. The caller frees it. */
static char *with_field(const struct stars *stars, int star)
{
    const char *place = stars->places[star];
    if (!place)
        return gi_sprintf("%.*s/{name}.tif", (int)gi_length_without_slashes(stars->pattern),
                          stars->pattern);
    return gi_sprintf("%.*s{name}%s", (int)(place - stars->pattern), stars->pattern, place + 1);
}

void gi_warn_if_out_of_step(const struct gi_graph *graph, int step, const struct gi_node *a,
                            const struct gi_node *b, struct gi_messages *warnings)
{
    const struct gi_pairing_keys *keys = &graph->pipeline->steps[step].pairing;
    int count = GI_MIN(a->frame_count, b->frame_count), position = -1, star = 0;
    if (a->origin == b->origin || count < 2 || keys->match.count > 0)
        return;
    struct stars a_stars = find_stars(graph, a), b_stars = find_stars(graph, b);
    while (a_stars.count == b_stars.count && star < a_stars.count &&
           (position = find_stranger(&a_stars, &b_stars, star, count)) < 0)
        star++;
    char *example = position >= 0 ? with_field(&a_stars, star) : NULL;
    if (position < 0)
        position = find_uneven_step(graph, a, b);
    if (position >= 0)
        gi_messages_add(warnings,
                        "[%s] the %sfiles of %s and %s do not keep in step: %s pairs with %s; to "
                        "pair them by name, put a field such as {well} in both paths%s%s",
                        graph->pipeline->steps[step].name, example ? "" : "numbered ",
                        gi_node_name(graph, a), gi_node_name(graph, b),
                        input_at(graph, a, position)->image.path,
                        input_at(graph, b, position)->image.path, example ? ", as in " : "",
                        example ? example : "");
    free(example);
    free(a_stars.matched);
    free(b_stars.matched);
}
