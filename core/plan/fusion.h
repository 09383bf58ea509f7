/* Joins trees of pointwise nodes into programs, as far as one program has room. */
#ifndef GI_CORE_PLAN_FUSION_H
#define GI_CORE_PLAN_FUSION_H

#include "core/plan/stage.h"

/* What a program for a node, with all that is fused into it, takes. */
struct gi_program_size {
    int length, constants, temporaries;
    gi_value inputs[GI_MAX_INPUTS]; /* each once */
    int input_count;                /* past GI_MAX_INPUTS if there are too many to list */
};

/* A node's part in the stage under construction. */
struct gi_member {
    bool computed; /* here, rather than read or fetched */
    int uses;
    int row_class; /* see gi_input_row_class; of a leaf, that of its latest item */
    bool fused;    /* into its one user */
    struct gi_program_size size;
    int instruction; /* or -1 */
};

/* Decides which of the node's inputs fuse into it. Inputs must have been decided first. */
void gi_fuse_inputs(const struct gi_graph *graph, struct gi_member *members, gi_value value);

/* Writes the program, and lists the nodes that are its inputs. Returns their number. */
int gi_fuse_program(const struct gi_graph *graph, const struct gi_member *members, gi_value value,
                    struct gi_fused *fused, gi_value *inputs);

#endif
