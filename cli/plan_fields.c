#include "cli/plan_fields.h"

#include <stdio.h>

#include "cli/cli.h"
#include "core/base/memory.h"
#include "core/graph/fields.h"

enum { VALUES_SHOWN = 6, PAIRS_SHOWN = 3 };

/* The values that a field takes, each once and in order. The caller frees them. */
static struct gi_field_value *list_values(const struct gi_graph *graph, const struct gi_node *node,
                                          int field, int *count)
{
    struct gi_field_rows rows =
        gi_field_rows(graph, node, &(struct gi_field_list){ { field }, 1 }, 0);
    int *sorted = gi_sort_field_rows(&rows);
    struct gi_field_value *values = NULL;
    *count = 0;
    for (int i = 0; i < rows.count; i++) {
        struct gi_field_value value = rows.values[sorted[i]];
        if (!gi_field_is_absent(value) && (!values || gi_field_compare(values[*count - 1], value)))
            *GI_APPEND(values, *count) = value;
    }
    free(sorted);
    free(rows.values);
    return values;
}

/* Most steps pass their input's frames on, and need no entry of their own. */
static bool has_new_keys(const struct gi_graph *graph, int symbol)
{
    const struct gi_node *node = &graph->nodes[graph->symbols[symbol]];
    for (int earlier = 0; earlier < symbol; earlier++) {
        const struct gi_node *other = &graph->nodes[graph->symbols[earlier]];
        if (other->origin == node->origin && other->fields.keys == node->fields.keys)
            return false;
    }
    return node->is_series && node->fields.keys;
}

static void print_key(const struct gi_graph *graph, const struct gi_node *node, int field,
                      bool verbose)
{
    int count;
    struct gi_field_value *values = list_values(graph, node, field, &count);
    struct gi_text line = { 0 };
    struct gi_number_label label;
    gi_text_printf(&line, "%s =", node->fields.all[field].name);
    bool is_cut = !verbose && count > VALUES_SHOWN;
    for (int i = 0; i < count; i++)
        if (!is_cut || i < VALUES_SHOWN - 1 || i == count - 1)
            gi_text_printf(&line, "%s %s%s", i ? "," : "", is_cut && i == count - 1 ? "..., " : "",
                           gi_field_spelling(values[i], &label));
    if (is_cut)
        gi_text_printf(&line, " (%d values)", count);
    cli_print_line(stdout, "    ", line.chars);
    free(line.chars);
    free(values);
}

static void print_keys(const struct gi_graph *graph, bool verbose)
{
    const char *heading = "keys:\n";
    for (int symbol = 0; symbol < graph->pipeline->symbol_count; symbol++) {
        if (!has_new_keys(graph, symbol))
            continue;
        const struct gi_node *node = &graph->nodes[graph->symbols[symbol]];
        char *name = cli_printable(graph->pipeline->symbols[symbol].name);
        printf("%s  %s: %d frame%s\n", heading, name, node->frame_count,
               gi_plural((uint64_t)node->frame_count));
        free(name);
        heading = "";
        struct gi_field_list keys = gi_field_list(&node->fields, node->fields.keys);
        for (int i = 0; i < keys.count; i++)
            print_key(graph, node, keys.all[i], verbose);
    }
}

/* A frame that combines several is known by its keys, and any other by its file. */
static char *frame_label(const struct gi_graph *graph, const struct gi_node *node, int position)
{
    if (position < 0 || position >= node->frame_count)
        return NULL;
    if (gi_known_field(node, "file") >= 0 && gi_known_field(node, "page") >= 0)
        return gi_frame_label(graph->inputs, &node->frames[position]);
    struct gi_field_list keys = gi_field_list(&node->fields, node->fields.keys);
    char *values = keys.count ? gi_fields_label(graph, node, position, &keys)
                              : gi_sprintf("index = %d", position);
    char *label = gi_sprintf("%s (%s)", gi_node_name(graph, node), values);
    free(values);
    return label;
}

/* The caller frees both. `partner` is NULL if there is none. */
struct pair {
    char *leader, *partner;
};

static struct pair label_pair(const struct gi_graph *graph, const struct gi_pairing *pairing,
                              int position)
{
    return (struct pair){ frame_label(graph, &graph->nodes[pairing->leader], position),
                          frame_label(graph, &graph->nodes[pairing->partner],
                                      pairing->picks ? pairing->picks[position] : position) };
}

static int count_shown(const struct gi_node *leader, bool verbose)
{
    return verbose ? leader->frame_count : GI_MIN(leader->frame_count, PAIRS_SHOWN);
}

static void print_pairing(const struct gi_graph *graph, const struct gi_pairing *pairing,
                          bool verbose)
{
    const struct gi_node *leader = &graph->nodes[pairing->leader];
    struct gi_field_list fields = gi_field_list(&leader->fields, pairing->fields);
    struct gi_text line = { 0 };
    gi_text_printf(&line, "[%s] %s with %s%s", graph->pipeline->steps[pairing->step].name,
                   gi_node_name(graph, leader),
                   gi_node_name(graph, &graph->nodes[pairing->partner]),
                   pairing->picks ? "" : ", by position");
    for (int i = 0; i < fields.count; i++)
        gi_text_printf(&line, ", %s%s", i ? "" : "by ", leader->fields.all[fields.all[i]].name);
    cli_print_line(stdout, "  ", line.chars);
    int shown = count_shown(leader, verbose);
    for (int position = 0; position < shown; position++) {
        struct pair pair = label_pair(graph, pairing, position);
        line.length = 0;
        gi_text_printf(&line, "%s with %s", pair.leader, pair.partner ? pair.partner : "nothing");
        cli_print_line(stdout, "    ", line.chars);
        free(pair.leader);
        free(pair.partner);
    }
    if (shown < leader->frame_count)
        printf("    and %d more; -v lists them\n", leader->frame_count - shown);
    free(line.chars);
}

void cli_print_fields(const struct gi_graph *graph, bool verbose)
{
    print_keys(graph, verbose);
    if (graph->pairing_count > 0)
        printf("pairs:\n");
    for (int i = 0; i < graph->pairing_count; i++)
        print_pairing(graph, &graph->pairings[i], verbose);
}

static void add_key(struct gi_json *json, const struct gi_graph *graph, const struct gi_node *node,
                    int field)
{
    int count;
    struct gi_field_value *values = list_values(graph, node, field, &count);
    gi_json_array(json, node->fields.all[field].name);
    for (int i = 0; i < count; i++) {
        if (values[i].is_text || (values[i].text && values[i].number >= 0x1p53))
            gi_json_string(json, NULL, values[i].text);
        else
            gi_json_number(json, NULL, values[i].number);
    }
    gi_json_close(json);
    free(values);
}

static void add_series(struct gi_json *json, const struct gi_graph *graph, int symbol)
{
    const struct gi_node *node = &graph->nodes[graph->symbols[symbol]];
    struct gi_field_list keys = gi_field_list(&node->fields, node->fields.keys);
    gi_json_object(json, NULL);
    gi_json_string(json, "name", graph->pipeline->symbols[symbol].name);
    gi_json_int(json, "frames", node->frame_count);
    gi_json_object(json, "keys");
    for (int i = 0; i < keys.count; i++)
        add_key(json, graph, node, keys.all[i]);
    gi_json_close(json);
    gi_json_close(json);
}

static void add_pairing(struct gi_json *json, const struct gi_graph *graph,
                        const struct gi_pairing *pairing, bool verbose)
{
    const struct gi_node *leader = &graph->nodes[pairing->leader];
    struct gi_field_list fields = gi_field_list(&leader->fields, pairing->fields);
    gi_json_object(json, NULL);
    gi_json_string(json, "step", graph->pipeline->steps[pairing->step].name);
    gi_json_string(json, "leader", gi_node_name(graph, leader));
    gi_json_string(json, "partner", gi_node_name(graph, &graph->nodes[pairing->partner]));
    gi_json_array(json, "match");
    if (!pairing->picks)
        gi_json_string(json, NULL, "position");
    for (int i = 0; i < fields.count; i++)
        gi_json_string(json, NULL, leader->fields.all[fields.all[i]].name);
    gi_json_close(json);
    gi_json_array(json, "pairs");
    for (int position = 0; position < count_shown(leader, verbose); position++) {
        struct pair pair = label_pair(graph, pairing, position);
        gi_json_array(json, NULL);
        gi_json_string(json, NULL, pair.leader);
        gi_json_string(json, NULL, pair.partner);
        gi_json_close(json);
        free(pair.leader);
        free(pair.partner);
    }
    gi_json_close(json);
    gi_json_close(json);
}

void cli_add_fields(struct gi_json *json, const struct gi_graph *graph, bool verbose)
{
    gi_json_array(json, "series");
    for (int symbol = 0; symbol < graph->pipeline->symbol_count; symbol++)
        if (has_new_keys(graph, symbol))
            add_series(json, graph, symbol);
    gi_json_close(json);
    gi_json_array(json, "pairings");
    for (int i = 0; i < graph->pairing_count; i++)
        add_pairing(json, graph, &graph->pairings[i], verbose);
    gi_json_close(json);
}
