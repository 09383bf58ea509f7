#include "cli/hints.h"

#include <stdlib.h>

#include "cli/cli.h"

void cli_print_hints(const struct gi_plan *plan)
{
    int hinted_step = -1;
    for (int i = 0; i < plan->graph.node_count; i++) {
        const struct gi_node *node = &plan->graph.nodes[i];
        const char *hint =
            node->kernel && node->kernel->hint ? node->kernel->hint(node->args) : NULL;
        if (!hint || node->step == hinted_step)
            continue;
        char *line = gi_sprintf("[%s] %s", plan->pipeline->steps[node->step].name, hint);
        cli_print_line(stderr, "hint: ", line);
        free(line);
        hinted_step = node->step;
    }
}
