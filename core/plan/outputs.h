/* The files that a pipeline writes, and which frames go into each. */
#ifndef GI_CORE_PLAN_OUTPUTS_H
#define GI_CORE_PLAN_OUTPUTS_H

#include "core/formats/writer.h"
#include "core/graph/graph.h"
#include "core/plan/settings.h"

enum gi_output_state {
    GI_OUTPUT_DUE,
    GI_OUTPUT_FAILED, /* it needs a bad file */
    GI_OUTPUT_UP_TO_DATE,
    GI_OUTPUT_READY, /* an earlier run wrote it, and stopped before replacing its input */
};

struct gi_output {
    enum gi_output_state state;
    char *path;     /* as the pipeline spells it */
    char *resolved; /* absolute, through any links */
    const struct gi_sink *sink;
    struct gi_layout layout;
    /* An integer nodata value that the user did not choose must swallow no valid sample. Samples
     * that are quantities move off it by one, and any that still equal it remove the tag. */
    bool inherits_nodata, avoids_nodata;
    bool is_made_anew; /* 0.1.0 may have written it wrongly, so its resume record does not count */
    char *reference, *resolved_reference; /* NULL in a plain run */
    const int *positions;                 /* of each page's frame in the series */
    const int *channels; /* the only one that each page takes of its frame, or -1 */
};

struct gi_outputs {
    struct gi_output *all; /* by pass, then by first frame, then by step */
    int count;
    int *replacing; /* for each input file, the output that replaces it, or -1 */
    bool replaces_inputs;

    /* What the outputs point to. */
    int *positions, *channels;
    struct gi_shape *shapes;
    const struct gi_page_tags **tags;
    struct gi_tag_pool tag_pool;
    char **descriptions;
    int description_count;
};

/* `outputs` needs gi_outputs_free either way. */
bool gi_outputs_find(const struct gi_graph *graph, enum gi_purpose purpose,
                     struct gi_outputs *outputs, struct gi_error *err);
void gi_outputs_free(struct gi_outputs *outputs);
void gi_output_free(struct gi_output *output);

/* Fills in a template for one of the sink's frames. The caller frees the path. */
char *gi_sink_path(const struct gi_graph *graph, const struct gi_sink *sink, const char *template,
                   int position);

/* references.c. Drops the outputs that have no reference. With `update`, the others take their
 * references' paths. */
bool gi_references_find(const struct gi_graph *graph, bool update, struct gi_outputs *outputs,
                        struct gi_error *err);

/* replaced.c. Sets `replacing` and `replaces_inputs`. Without `writes`, nothing is replaced. */
bool gi_find_replaced_inputs(const struct gi_graph *graph, bool writes, struct gi_outputs *outputs,
                             struct gi_error *err);

/* output_types.c. How many pages the sink makes of one frame. */
int gi_pages_of_frame(const struct gi_graph *graph, const struct gi_sink *sink, int position);
/* The shape of each of those pages. */
struct gi_shape gi_page_shape(const struct gi_graph *graph, const struct gi_sink *sink,
                              int position);

/* Sets the type in the layout of an image, and checks that its format holds the pages. */
bool gi_output_choose_type(const struct gi_graph *graph, struct gi_output *output,
                           struct gi_error *err);

/* Whether the page's samples are its source's as they are stored. Call it once nodata is chosen. */
bool gi_output_copies_page(const struct gi_graph *graph, const struct gi_output *output, int page);
/* Fails if 64-bit integers would have to pass through floats. Likewise needs nodata. */
bool gi_output_check_copies(const struct gi_graph *graph, const struct gi_output *output,
                            struct gi_error *err);

#endif
