#include "core/graph/mosaics.h"

#include "core/base/memory.h"
#include "core/graph/lineage.h"
#include "core/meta/wcs.h"
#include "kernels/debayer/debayer.h"

/* NULL if the frame's header gives a pattern that still holds. Otherwise says why not. */
static const char *read_pattern(const struct gi_graph *graph, const struct gi_frame *frame,
                                char pattern[5])
{
    const char *cards = gi_frame_page(graph->inputs, frame)->cards;
    struct gi_place place = gi_frame_place(graph, frame);
    if (!gi_bayer_pattern(cards, gi_affine_shift(0, 0), pattern))
        return "has no FITS card BAYERPAT that names a pattern: give debayer's pattern";
    if (place.is_debayered && !place.is_registered)
        return "has been debayered already";
    if (place.is_registered || !gi_bayer_pattern(cards, place.content_map, pattern))
        return "has been resampled, which mixes its colours: debayer it first";
    return NULL;
}

/* Programs disagree on whether such a header's pattern starts at the first stored row or the last.
 */
static bool is_ambiguous(const struct gi_page *page)
{
    return page->shape.height % 2 == 0 && gi_cards_say(page->cards, "ROWORDER", "BOTTOM-UP");
}

bool gi_read_mosaics(struct gi_graph *graph, struct gi_node *node, struct gi_messages *warnings,
                     struct gi_error *err)
{
    const struct gi_debayer_args *given = node->args;
    if (node->kernel != &gi_debayer_kernel || given->has_pattern)
        return true;
    struct gi_debayer_args *args = gi_graph_own(graph, sizeof *args);
    *args = *given;
    node->args = args;
    gi_own_frames(node);
    char common[5] = "", pattern[5];
    for (int position = 0; position < node->frame_count; position++) {
        const struct gi_frame *frame = &graph->nodes[node->in[0]].frames[position];
        if (node->frames[position].failed)
            continue;
        const char *fault = read_pattern(graph, frame, pattern);
        if (!fault && *common && strcmp(pattern, common) == 0)
            continue;
        char *label = gi_frame_label(graph->inputs, frame);
        if (fault) {
            gi_error_set(err, GI_BAD_FILE, "%s %s", label, fault);
        } else if (*common) {
            gi_error_set(err, GI_BAD_FILE,
                         "%s has the pattern %s, but the frames before it have %s: debayer them in "
                         "separate steps",
                         label, pattern, common);
        } else if (is_ambiguous(gi_frame_page(graph->inputs, frame))) {
            gi_messages_add(
                warnings,
                "[%s] %s has ROWORDER = BOTTOM-UP, and BAYERPAT is taken to start at its first "
                "stored row; if the colours are wrong, give pattern = %.2s%.2s",
                graph->pipeline->steps[node->step].name, label, pattern + 2, pattern);
        }
        free(label);
        if (!fault && !*common) {
            gi_debayer_set_pattern(args, memcpy(common, pattern, sizeof common));
            continue;
        }
        node->frames[position].failed = true;
        if (!gi_inputs_skip(graph->inputs, graph->pipeline, node->step, "in",
                            graph->inputs->files[frame->file].image.path, err))
            return false;
    }
    return true;
}
