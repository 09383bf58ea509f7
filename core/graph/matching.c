#include "core/graph/matching.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/graph/fields.h"
#include "core/graph/pairing.h"

enum { FRAMES_NAMED = 3 };

/* How one series pairs with the leader. */
struct link {
    gi_value partner;
    bool by_field;
    struct gi_field_list own, theirs; /* the same fields, in the leader and in the partner */
    int *picks;
    bool *unsure; /* by leading frame: its partner may be in an unreadable file */
};

struct matcher {
    struct gi_graph *graph;
    int step;
    const struct gi_pairing_keys *keys;
    gi_value leader;
    struct link *links; /* one for each order of frames; the leader's own is not by field */
    int link_count;
    struct gi_messages *warnings;
};

static const struct gi_node *node_of(const struct matcher *matcher, gi_value value)
{
    return &matcher->graph->nodes[value];
}

/* Those of `a`'s fields in the set that `b` also has. */
static gi_field_set shared_with(const struct gi_node *a, gi_field_set set, const struct gi_node *b)
{
    for (int i = 0; i < a->fields.count; i++)
        if (set & gi_field_bit(i) && gi_known_field(b, a->fields.all[i].name) < 0)
            set &= ~gi_field_bit(i);
    return set;
}

static bool pair_by_field(const struct gi_node *a, const struct gi_node *b)
{
    if (shared_with(a, a->fields.keys & a->fields.named, b) ||
        shared_with(b, b->fields.keys & b->fields.named, a))
        return true;
    return a->frame_count != b->frame_count && !gi_has_unknown_count(a) &&
           !gi_has_unknown_count(b) &&
           (shared_with(a, a->fields.keys, b) || shared_with(b, b->fields.keys, a));
}

static bool choose_named_fields(const struct matcher *matcher, struct link *link,
                                struct gi_error *err)
{
    const struct gi_names *match = &matcher->keys->match;
    for (int i = 0; i < match->count; i++) {
        int own = gi_require_field(matcher->graph, node_of(matcher, matcher->leader),
                                   match->all[i].name, err);
        int theirs = own < 0 ? -1
                             : gi_require_field(matcher->graph, node_of(matcher, link->partner),
                                                match->all[i].name, err);
        if (theirs < 0)
            return false;
        link->own.all[link->own.count++] = own;
        link->theirs.all[link->theirs.count++] = theirs;
    }
    return true;
}

static bool choose_fields(const struct matcher *matcher, struct link *link, struct gi_error *err)
{
    const struct gi_node *leader = node_of(matcher, matcher->leader),
                         *partner = node_of(matcher, link->partner);
    if (matcher->keys->match.count > 0)
        return choose_named_fields(matcher, link, err);
    link->theirs =
        gi_field_list(&partner->fields, shared_with(partner, partner->fields.keys, leader));
    for (; link->own.count < link->theirs.count; link->own.count++)
        link->own.all[link->own.count] =
            gi_known_field(leader, partner->fields.all[link->theirs.all[link->own.count]].name);
    /* With nothing to match on, a lone frame serves all only if select picked it as such. */
    return link->own.count > 0 || partner->frame_count > 1 || partner->fields.pinned ||
           gi_fail(err, GI_BAD_FILE,
                   "%s has no key that %s has as a field: say how they pair with match",
                   gi_node_name(matcher->graph, partner), gi_node_name(matcher->graph, leader));
}

static bool refuse_rivals(const struct matcher *matcher, const struct link *link, int a, int b,
                          struct gi_error *err)
{
    const struct gi_graph *graph = matcher->graph;
    const struct gi_node *partner = node_of(matcher, link->partner);
    char *first = gi_frame_label(graph->inputs, &partner->frames[a]),
         *second = gi_frame_label(graph->inputs, &partner->frames[b]);
    char *values = gi_fields_label(graph, partner, a, &link->theirs);
    gi_error_set(err, GI_BAD_FILE,
                 "%s and %s of %s are rivals for the same frames of %s%s%s: name the fields that "
                 "tell them apart with match, or write match = position",
                 first, second, gi_node_name(graph, partner),
                 gi_node_name(graph, node_of(matcher, matcher->leader)),
                 *values ? ", as both have " : "", values);
    free(first);
    free(second);
    free(values);
    return false;
}

static bool has_gap(const struct gi_node *node, const struct gi_field_rows *rows, int position)
{
    for (int i = 0; i < rows->width && node->frames[position].failed; i++)
        if (gi_field_is_absent(gi_field_row(rows, position)[i]))
            return true;
    return false;
}

/* -1 if no row is equal. */
static int find_row(const struct gi_field_rows *rows, const int *sorted,
                    const struct gi_field_value *wanted)
{
    for (int low = 0, high = rows->count; low < high;) {
        int middle = low + (high - low) / 2;
        int order = gi_compare_field_rows(gi_field_row(rows, sorted[middle]), wanted, rows->width);
        if (order == 0)
            return sorted[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

static bool find_partners(const struct matcher *matcher, struct link *link, struct gi_error *err)
{
    const struct gi_node *leader = node_of(matcher, matcher->leader),
                         *partner = node_of(matcher, link->partner);
    struct gi_field_rows theirs = gi_field_rows(matcher->graph, partner, &link->theirs, 0);
    int *sorted = gi_sort_field_rows(&theirs);
    bool ok = true, any_gap = false;
    for (int i = 0; i < theirs.count && ok; i++) {
        bool gap = has_gap(partner, &theirs, sorted[i]);
        any_gap |= gap;
        if (i > 0 && !gap &&
            gi_compare_field_rows(gi_field_row(&theirs, sorted[i - 1]),
                                  gi_field_row(&theirs, sorted[i]), theirs.width) == 0)
            ok = refuse_rivals(matcher, link, sorted[i - 1], sorted[i], err);
    }
    if (ok) {
        struct gi_field_rows own = gi_field_rows(matcher->graph, leader, &link->own, 0);
        link->picks = GI_NEW(int, (size_t)own.count);
        link->unsure = GI_NEW(bool, (size_t)own.count);
        for (int i = 0; i < own.count; i++) {
            link->picks[i] = find_row(&theirs, sorted, gi_field_row(&own, i));
            link->unsure[i] = any_gap || has_gap(leader, &own, i);
        }
        free(own.values);
    }
    free(sorted);
    free(theirs.values);
    return ok;
}

static void forget_links(struct matcher *matcher)
{
    for (struct link *link = matcher->links; link < matcher->links + matcher->link_count; link++) {
        free(link->picks);
        free(link->unsure);
        *link = (struct link){ .partner = link->partner };
    }
}

static bool try_leader(struct matcher *matcher, gi_value value, struct gi_error *err)
{
    const struct gi_node *leader = node_of(matcher, matcher->leader = value);
    forget_links(matcher);
    for (struct link *link = matcher->links; link < matcher->links + matcher->link_count; link++) {
        const struct gi_node *partner = node_of(matcher, link->partner);
        if (link->partner == value)
            continue;
        link->by_field = matcher->keys->match.count > 0 || pair_by_field(leader, partner);
        if (link->by_field
                ? !choose_fields(matcher, link, err) || !find_partners(matcher, link, err)
                : !gi_check_counts(matcher->graph, leader, partner, err))
            return false;
    }
    return true;
}

/* Keeps the first candidate's error. */
static bool choose_leader(struct matcher *matcher, struct gi_error *err)
{
    struct gi_error later;
    for (int i = 0; i < matcher->link_count; i++)
        if (try_leader(matcher, matcher->links[i].partner, i == 0 ? err : &later))
            return true;
    return false;
}

/* "a.tif (well = B), b.tif (well = C) and 2 more" */
struct listing {
    struct gi_text text;
    int count, first;
};

static void list_frame(const struct matcher *matcher, gi_value value, int position,
                       const struct gi_field_list *fields, struct listing *listing)
{
    const struct gi_node *node = node_of(matcher, value);
    if (listing->count++ == 0)
        listing->first = position;
    if (listing->count > FRAMES_NAMED)
        return;
    char *label = gi_frame_label(matcher->graph->inputs, &node->frames[position]);
    char *values = gi_fields_label(matcher->graph, node, position, fields);
    gi_text_printf(&listing->text, "%s%s (%s)", listing->count > 1 ? ", " : "", label, values);
    free(label);
    free(values);
}

static const char *finish_listing(struct listing *listing)
{
    if (listing->count > FRAMES_NAMED)
        gi_text_printf(&listing->text, " and %d more", listing->count - FRAMES_NAMED);
    return listing->text.chars;
}

static bool report_unmatched(const struct matcher *matcher, const struct link *link, bool *skipped,
                             struct gi_error *err)
{
    const struct gi_graph *graph = matcher->graph;
    const struct gi_node *leader = node_of(matcher, matcher->leader);
    struct listing lone = { 0 };
    for (int i = 0; i < leader->frame_count; i++) {
        if (link->picks[i] >= 0 || link->unsure[i])
            continue;
        list_frame(matcher, matcher->leader, i, &link->own, &lone);
        skipped[i] = matcher->keys->skips_unmatched;
    }
    if (lone.count == 0)
        return true;
    gi_error_set(err, GI_BAD_FILE, "%d frame%s of %s %s no partner in %s%s: %s%s", lone.count,
                 gi_plural((uint64_t)lone.count), gi_node_name(graph, leader),
                 lone.count == 1 ? "has" : "have",
                 gi_node_name(graph, node_of(matcher, link->partner)),
                 matcher->keys->skips_unmatched ? ", and so no result" : "", finish_listing(&lone),
                 matcher->keys->skips_unmatched ? "" : "; unmatched = skip leaves such frames out");
    free(lone.text.chars);
    if (!matcher->keys->skips_unmatched)
        return gi_inputs_skip(graph->inputs, graph->pipeline, matcher->step, "in",
                              graph->inputs->files[leader->frames[lone.first].file].image.path,
                              err);
    gi_messages_add(matcher->warnings, "[%s] %s", graph->pipeline->steps[matcher->step].name,
                    err->text);
    return true;
}

static void warn_of_unused(const struct matcher *matcher, const struct link *link)
{
    const struct gi_graph *graph = matcher->graph;
    const struct gi_node *leader = node_of(matcher, matcher->leader),
                         *partner = node_of(matcher, link->partner);
    bool *used = GI_NEW(bool, (size_t)partner->frame_count), any_unsure = false;
    for (int i = 0; i < leader->frame_count; i++) {
        any_unsure |= link->unsure[i];
        if (link->picks[i] >= 0)
            used[link->picks[i]] = true;
    }
    struct listing unused = { 0 };
    for (int i = 0; i < partner->frame_count && !any_unsure; i++)
        if (!used[i])
            list_frame(matcher, link->partner, i, &link->theirs, &unused);
    if (unused.count > 0)
        gi_messages_add(matcher->warnings, "[%s] no frame of %s uses %d frame%s of %s: %s",
                        graph->pipeline->steps[matcher->step].name, gi_node_name(graph, leader),
                        unused.count, gi_plural((uint64_t)unused.count),
                        gi_node_name(graph, partner), finish_listing(&unused));
    free(unused.text.chars);
    free(used);
}

static void add_side(const struct matcher *matcher, const struct link *link, const bool *skipped,
                     struct gi_matching *matching)
{
    const struct gi_node *leader = node_of(matcher, matcher->leader),
                         *partner = node_of(matcher, link->partner);
    int *picks = gi_graph_own(matcher->graph, (size_t)matching->frame_count * sizeof *picks),
        count = 0;
    bool moves = matching->frame_count != partner->frame_count;
    for (int i = 0; i < leader->frame_count; i++) {
        if (skipped[i])
            continue;
        picks[count] = link->by_field ? link->picks[i] : i < partner->frame_count ? i : -1;
        moves |= picks[count] != count;
        count++;
    }
    struct gi_match_side side = { partner->origin, moves ? picks : NULL,
                                  link->partner == matcher->leader, link->by_field };
    *GI_APPEND(matching->sides, matching->side_count) = side;
    if (moves) /* for the same series once they are reindexed */
        *GI_APPEND(matching->sides, matching->side_count) =
            (struct gi_match_side){ picks, NULL, side.leads, side.by_field };
}

static void note_pairing(const struct matcher *matcher, const struct link *link)
{
    struct gi_graph *graph = matcher->graph;
    for (int i = graph->pairing_count - 1; i >= 0 && graph->pairings[i].step == matcher->step; i--)
        if (node_of(matcher, graph->pairings[i].partner)->origin ==
            node_of(matcher, link->partner)->origin)
            return;
    struct gi_pairing pairing = { matcher->step, matcher->leader, link->partner, .picks = NULL };
    size_t bytes = (size_t)node_of(matcher, matcher->leader)->frame_count * sizeof *link->picks;
    if (link->by_field)
        pairing.picks = memcpy(gi_graph_own(graph, bytes), link->picks, bytes);
    for (int i = 0; i < link->own.count; i++)
        pairing.fields |= gi_field_bit(link->own.all[i]);
    *GI_APPEND(graph->pairings, graph->pairing_count) = pairing;
}

static bool settle(const struct matcher *matcher, struct gi_matching *matching,
                   struct gi_error *err)
{
    const struct gi_node *leader = node_of(matcher, matcher->leader);
    bool *skipped = GI_NEW(bool, (size_t)leader->frame_count), ok = true;
    for (int i = 0; i < matcher->link_count && ok; i++) {
        const struct link *link = &matcher->links[i];
        ok = !link->by_field || report_unmatched(matcher, link, skipped, err);
        if (ok && link->by_field)
            warn_of_unused(matcher, link);
    }
    for (int i = 0; i < leader->frame_count; i++)
        matching->frame_count += !skipped[i];
    ok = ok && (matching->frame_count > 0 ||
                gi_fail(err, GI_BAD_FILE, "no frame of %s has all its partners",
                        gi_node_name(matcher->graph, leader)));
    for (int i = 0; i < matcher->link_count && ok; i++)
        add_side(matcher, &matcher->links[i], skipped, matching);
    free(skipped);
    return ok;
}

static void add_operand(struct matcher *matcher, gi_value value)
{
    for (int i = 0; i < matcher->link_count; i++)
        if (node_of(matcher, matcher->links[i].partner)->origin == node_of(matcher, value)->origin)
            return;
    GI_APPEND(matcher->links, matcher->link_count)->partner = value;
}

static bool any_pair_by_field(const struct matcher *matcher)
{
    const struct gi_names *match = &matcher->keys->match;
    if (match->count > 0)
        return matcher->link_count > 1 &&
               (match->count > 1 || strcasecmp(match->all->name, "position") != 0);
    for (int a = 0; a < matcher->link_count; a++)
        for (int b = 0; b < a; b++)
            if (pair_by_field(node_of(matcher, matcher->links[a].partner),
                              node_of(matcher, matcher->links[b].partner)))
                return true;
    return false;
}

bool gi_match_series(struct gi_graph *graph, int step, const gi_value *operands, int count,
                     struct gi_matching *matching, struct gi_messages *warnings,
                     struct gi_error *err)
{
    struct matcher matcher = { graph, step, &graph->pipeline->steps[step].pairing,
                               .warnings = warnings };
    *matching = (struct gi_matching){ 0 };
    for (int i = 0; i < count; i++)
        if (graph->nodes[operands[i]].is_series)
            add_operand(&matcher, operands[i]);
    matcher.leader = matcher.links ? matcher.links->partner : GI_NO_VALUE;
    bool ok = !any_pair_by_field(&matcher) ||
              (choose_leader(&matcher, err) && settle(&matcher, matching, err));
    for (int i = 0; i < matcher.link_count && ok; i++)
        if (matcher.links[i].partner != matcher.leader)
            note_pairing(&matcher, &matcher.links[i]);
    forget_links(&matcher);
    free(matcher.links);
    return ok;
}

const struct gi_match_side *gi_matching_side(const struct gi_matching *matching,
                                             const struct gi_node *node)
{
    for (int i = 0; i < matching->side_count && node->is_series; i++)
        if (matching->sides[i].origin == node->origin)
            return &matching->sides[i];
    return NULL;
}
