/* Finds the inputs that outputs would replace, and refuses that without `replace_input`. */
#include "core/plan/outputs.h"

#include "core/base/memory.h"
#include "core/base/text.h"

/* The inode finds a file under any name. The path finds one that another run has just replaced. */
struct known_file {
    const char *path;
    uint64_t device, inode;
    int output;
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct known_file *)a)->path, ((const struct known_file *)b)->path);
}

static int compare_inodes(const void *left, const void *right)
{
    const struct known_file *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return a->inode < b->inode ? -1 : a->inode > b->inode;
}

static bool check_replacing(const struct gi_graph *graph, const struct gi_output *output,
                            const char *input, struct gi_error *err)
{
    const struct gi_step *step = &graph->pipeline->steps[output->sink->step];
    if (output->reference) {
        gi_error_set(err, GI_BAD_USAGE, "--update would replace the input %s", input);
        return gi_step_blame(graph->pipeline, step, "expect", err);
    }
    if (step->op->role == GI_ROLE_SAVE && ((const struct gi_save_args *)step->args)->replace_input)
        return true;
    gi_error_set(
        err, GI_BAD_USAGE,
        "%s would replace the input %s. If that is an earlier run's output, save elsewhere "
        "or narrow what is loaded; to replace it, add replace_input = true",
        output->path, input);
    return gi_step_blame(graph->pipeline, step, "path", err);
}

/* `folders` are the outputs that are folders, sorted by path. */
static bool check_outside(const struct gi_graph *graph, const struct gi_outputs *outputs,
                          const struct known_file *folders, size_t count, const char *path,
                          struct gi_error *err)
{
    char *parent = gi_copy(path);
    const struct known_file *found = NULL;
    for (char *slash; !found && (slash = strrchr(parent, '/'));) {
        *slash = '\0';
        found = bsearch(&(struct known_file){ .path = parent }, folders, count, sizeof *folders,
                        compare_paths);
    }
    free(parent);
    if (!found)
        return true;
    const struct gi_output *output = &outputs->all[found->output];
    gi_error_set(err, GI_BAD_USAGE, "%s is replaced as a whole, so %s cannot lie within it",
                 output->path, path);
    return gi_step_blame(graph->pipeline, &graph->pipeline->steps[output->sink->step], "path", err);
}

static bool check_folders(const struct gi_graph *graph, const struct gi_outputs *outputs,
                          struct gi_error *err)
{
    struct known_file *folders = GI_NEW(struct known_file, (size_t)outputs->count);
    size_t count = 0;
    for (int i = 0; i < outputs->count; i++)
        if (outputs->all[i].layout.format->folder_markers)
            folders[count++] = (struct known_file){ .path = outputs->all[i].resolved, .output = i };
    qsort(folders, count, sizeof *folders, compare_paths);
    bool ok = true;
    for (int i = 0; i < graph->inputs->file_count && ok && count > 0; i++)
        ok = check_outside(graph, outputs, folders, count, graph->inputs->files[i].resolved, err);
    for (int i = 0; i < outputs->count && ok && count > 0; i++)
        ok = check_outside(graph, outputs, folders, count, outputs->all[i].resolved, err);
    free(folders);
    return ok;
}

bool gi_find_replaced_inputs(const struct gi_graph *graph, bool writes, struct gi_outputs *outputs,
                             struct gi_error *err)
{
    struct known_file *by_path = GI_NEW(struct known_file, (size_t)outputs->count);
    struct known_file *by_inode = GI_NEW(struct known_file, (size_t)outputs->count);
    size_t count = 0;
    for (int i = 0; i < outputs->count && writes; i++) {
        const char *path = outputs->all[i].resolved;
        struct gi_file_identity identity;
        if (gi_file_identify(path, &identity))
            by_path[count++] = (struct known_file){ path, identity.device, identity.inode, i };
    }
    memcpy(by_inode, by_path, count * sizeof *by_path);
    qsort(by_path, count, sizeof *by_path, compare_paths);
    qsort(by_inode, count, sizeof *by_inode, compare_inodes);
    bool ok = !writes || check_folders(graph, outputs, err);
    outputs->replacing = GI_NEW(int, (size_t)graph->inputs->file_count);
    for (int file = 0; file < graph->inputs->file_count && ok; file++) {
        const struct gi_input *input = &graph->inputs->files[file];
        struct known_file key = { input->resolved, input->image.identity.device,
                                  input->image.identity.inode, 0 };
        const struct known_file *found = bsearch(&key, by_path, count, sizeof key, compare_paths);
        if (!found)
            found = bsearch(&key, by_inode, count, sizeof key, compare_inodes);
        outputs->replacing[file] = found ? found->output : -1;
        outputs->replaces_inputs |= found != NULL;
        ok = !found || check_replacing(graph, &outputs->all[found->output], input->image.path, err);
    }
    free(by_inode);
    free(by_path);
    return ok;
}
