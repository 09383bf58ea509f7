/* Fuses trees of pointwise nodes into programs, within the limits of one program. */
#ifndef GI_CORE_PLAN_FUSION_H
#define GI_CORE_PLAN_FUSION_H

#include "core/graph/graph.h"
#include "kernels/pointwise/program.h"

struct gi_fused {
    struct gi_program program;
    int steps[GI_PROGRAM_LENGTH]; /* the step that each op comes from */
    /* For a constant that is a frame's statistic: the node that measures it, and the instruction
     * that fetches it. GI_NO_VALUE for other constants. */
    gi_value measures[GI_PROGRAM_CONSTANTS];
    int measure_instructions[GI_PROGRAM_CONSTANTS];
    const struct gi_node *fields[GI_PROGRAM_CONSTANTS]; /* for each that is a field; else NULL */
};

/* The size of the program for a node and everything fused into it. */
struct gi_program_size {
    int length, constants, temporaries;
    gi_value inputs[GI_MAX_INPUTS]; /* each once */
    int input_count;                /* past GI_MAX_INPUTS if there are too many to list */
};

/* A node's part in the stage under construction. */
struct gi_member {
    bool computed; /* by this stage, rather than read or fetched */
    int uses;
    int row_class; /* see gi_input_row_class; for a source, that of its latest instruction */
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
