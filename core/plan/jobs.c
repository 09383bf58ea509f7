#include "core/plan/jobs.h"

#include "core/base/memory.h"
#include "core/plan/budget.h"

enum {
    /* A fold visits this many files for each band, and then hands its total to the next job. */
    FRAMES_IN_A_FOLD_JOB = 32,
    MAX_OPEN_TABLES = 4, /* each holds a file open */
    MAX_DEPTH = 5000,    /* of stages, which bounds the recursion */
};

/* The latest job that materializes a frame, and the latest that uses it. Both count from 1; 0 means
 * none. */
struct materialized_frame {
    int job, last_user;
    int last_rank; /* of the result that was last used, if the job has several */
    /* If `rolling` took this frame in, the last result of that job. The next job needs some of the
     * same frames, so they are held as long as that result. */
    const struct materialized_frame *held_with;
};

enum { NOT_USED_YET = INT32_MAX }; /* as a last_user */

struct open_table {
    int output, page, previous;
};

struct listing {
    const struct gi_outputs *outputs;
    struct open_table tables[MAX_OPEN_TABLES];
    int table_count, pass;
    const struct gi_graph *graph;
    const struct gi_stages *stages;
    const struct gi_settings *settings;
    struct gi_jobs *jobs;
    struct materialized_frame **materialized; /* by stage, then by position */
    /* Likewise, for `rolling`: how often each result is still to be made. A first listing counts.
     */
    int **demands;
    bool counts_demands;
    int depth;
    bool too_deep;
};

static int require(struct listing *listing, gi_value value, int position);

static int add_job(struct listing *listing, struct gi_job job)
{
    const struct gi_stage *stage = &listing->stages->all[job.stage];
    struct gi_jobs *jobs = listing->jobs;
    int *needs = NULL;
    for (int member = 0; member < job.frame_count; member++)
        for (int at = 0; at < stage->instruction_count; at++)
            if (stage->instructions[at].kind == GI_FETCH ||
                stage->instructions[at].kind == GI_FETCH_NUMBERS) {
                int need = require(listing, stage->instructions[at].node,
                                   gi_member_position(listing->graph, stage, &job, member));
                *GI_APPEND(needs, job.need_count) = need;
            }
    const struct gi_node *node = &listing->graph->nodes[stage->result];
    for (int i = 1; i < node->in_count && gi_stage_frame_op(listing->graph, stage); i++) {
        int need = require(listing, node->in[i], job.position);
        *GI_APPEND(needs, job.need_count) = need;
    }
    if (job.extra >= 0)
        *GI_APPEND(needs, job.need_count) = job.extra;

    job.first_need = jobs->need_count;
    for (int i = 0; i < job.need_count && !listing->too_deep; i++) {
        *GI_APPEND(jobs->needs, jobs->need_count) = needs[i];
        struct gi_job *need = &jobs->all[needs[i]];
        need->users++;
        listing->materialized[need->stage][need->position].last_user = jobs->count;
    }
    free(needs);
    jobs->stage_counts[job.stage]++;
    *GI_APPEND(jobs->all, jobs->count) = job;
    return jobs->count - 1;
}

static struct gi_job job_for(int stage, int position)
{
    return (struct gi_job){ .stage = stage,
                            .position = position,
                            .frame_count = 1,
                            .output = -1,
                            .extra = -1,
                            .after = -1 };
}

/* The frames that a fold's job fetches are all held at once, while the next job's are made. */
static int frames_in_a_fold_job(const struct listing *listing, const struct gi_stage *stage)
{
    uint64_t bytes = 1;
    for (int at = 0; at < stage->instruction_count; at++) {
        const struct gi_node *node = &listing->graph->nodes[stage->instructions[at].node];
        if (stage->instructions[at].kind == GI_FETCH && node->is_series)
            bytes += gi_node_bytes(node);
    }
    uint64_t affordable = gi_budget(listing->settings->memory_bytes, GI_BUDGET_FRAMES) / 4 / bytes;
    if (bytes > 1) /* enough for every thread to make some; more would only hold memory */
        affordable = GI_MIN(affordable, 2 * (uint64_t)listing->settings->threads);
    return (int)GI_MAX(GI_MIN(affordable, FRAMES_IN_A_FOLD_JOB), 1);
}

/* A fold is a chain of jobs that pass on the total. Other reductions take a whole group in one job.
 */
static int add_group_jobs(struct listing *listing, int number, int position)
{
    const struct gi_stage *stage = &listing->stages->all[number];
    const struct gi_node *node = &listing->graph->nodes[stage->result];
    struct gi_group group = node->groups[position];
    int at_once = stage->kind == GI_STAGE_FOLD ? frames_in_a_fold_job(listing, stage) : group.count;
    int total =
        stage->kind == GI_STAGE_FOLD && node->in_count > 1 ? require(listing, node->in[1], 0) : -1;
    for (int done = 0; done < group.count; done += at_once) {
        struct gi_job job = job_for(number, position);
        job.first_member = group.first + done;
        job.frame_count = GI_MIN(at_once, group.count - done);
        job.extra = total;
        total = add_job(listing, job);
    }
    return total;
}

/* Adds to `jobs`, which holds the first, the later results of its run that can go with it. They are
 * those in demand whose windows overlap, so no frame is read that no output needs. */
static void find_followers(const struct listing *listing, const struct gi_stage *stage, int at,
                           struct gi_job *jobs)
{
    const struct gi_node *node = &listing->graph->nodes[stage->result];
    const struct gi_shape *shape = &node->frames[jobs->position].shape;
    for (int step = 1; step < stage->rolling.results && at + step < node->frame_count; step++) {
        int position = node->members[at + step];
        struct gi_group group = node->groups[position];
        /* Runs that interleave have jobs open at the same time, which must fit in memory together.
         */
        if (group.first >= jobs->first_member + jobs->frame_count ||
            position - jobs->position >= stage->rolling.results ||
            memcmp(&node->frames[position].shape, shape, sizeof *shape) != 0)
            return;
        if (listing->demands[jobs->stage][position] <= 0 ||
            listing->materialized[jobs->stage][position].last_user == NOT_USED_YET)
            continue;
        struct gi_job *follower = &jobs[++jobs->followers];
        *follower = job_for(jobs->stage, position);
        follower->frame_count = 0;
        follower->window = jobs->window + step;
        jobs->frame_count = group.first + group.count - jobs->first_member;
    }
}

static int add_rolling_jobs(struct listing *listing, int number, int position)
{
    const struct gi_stage *stage = &listing->stages->all[number];
    const struct gi_node *node = &listing->graph->nodes[stage->result];
    struct gi_group group = node->groups[position];
    int at = group.first;
    while (node->members[at] != position)
        at++;
    struct gi_job *jobs = GI_NEW(struct gi_job, (size_t)stage->rolling.results);
    *jobs = job_for(number, position);
    jobs->first_member = group.first;
    jobs->frame_count = group.count;
    jobs->window = at - node->grouping.lead - group.first;
    if (!listing->counts_demands)
        find_followers(listing, stage, at, jobs);

    int first = add_job(listing, *jobs);
    struct materialized_frame *result = NULL;
    for (int i = 0; i <= jobs->followers; i++) {
        listing->demands[number][jobs[i].position] += listing->counts_demands ? 1 : -1;
        result = &listing->materialized[number][jobs[i].position];
        if (i > 0)
            *result = (struct materialized_frame){ .job = 1 + add_job(listing, jobs[i]),
                                                   .last_user = NOT_USED_YET };
    }
    free(jobs);

    const struct gi_job *job = &listing->jobs->all[first];
    for (int i = 0; i < job->need_count && !listing->too_deep; i++) {
        const struct gi_job *need =
            &listing->jobs->all[listing->jobs->needs[job->first_need + (size_t)i]];
        listing->materialized[need->stage][need->position].held_with = result;
    }
    return first;
}

/* A single is made once. A frame of a series is made again if its last use lies far back, as in an
 * earlier pass: holding it until now would mean holding the whole series. */
static bool can_reuse(const struct listing *listing, const struct gi_node *node,
                      const struct materialized_frame *materialized)
{
    int recent = 2 * listing->stages->count;
    int last_user = materialized->last_user;
    if (materialized->held_with)
        last_user = GI_MAX(last_user, materialized->held_with->last_user);
    return materialized->job > 0 &&
           (node->frame_count == 1 || listing->jobs->count - last_user <= recent);
}

/* A master is held for all its users, however far apart they are. Only files that do not fit in
 * memory together are read again instead. */
static bool holds_masters(const struct listing *listing, const struct gi_node *node)
{
    if (!node->is_master)
        return node->grouping.by.count > 0 && !node->grouping.window;
    return node->kind != GI_NODE_LOAD ||
           gi_node_bytes(node) * (uint64_t)node->frame_count <=
               gi_budget(listing->settings->memory_bytes, GI_BUDGET_FRAMES) / 4;
}

static int require(struct listing *listing, gi_value value, int position)
{
    const struct gi_node *node = &listing->graph->nodes[value];
    for (; gi_node_reindexes(node); node = &listing->graph->nodes[value = node->in[0]])
        position = node->picks[node->is_series ? position : 0];
    int stage = listing->stages->of_node[value];
    listing->too_deep |= listing->depth == MAX_DEPTH;
    if (listing->too_deep)
        return -1;
    int rank = gi_node_rank(node, position);
    if (!node->is_series)
        position = 0;
    else if (node->ranks) /* one job makes the whole group */
        position = node->members[node->groups[position].first];
    if (!listing->materialized[stage])
        listing->materialized[stage] = GI_NEW(struct materialized_frame, (size_t)node->frame_count);
    struct materialized_frame *materialized = &listing->materialized[stage][position];
    /* Records are small, and a group is held until its last member has been used. */
    bool is_held =
        materialized->job > 0 && (node->kind == GI_NODE_MEASURE || rank > materialized->last_rank ||
                                  holds_masters(listing, node));
    materialized->last_rank = rank;
    if (!is_held && !can_reuse(listing, node, materialized)) {
        listing->depth++;
        materialized->held_with = NULL;
        materialized->job =
            1 + (listing->demands[stage] ? add_rolling_jobs(listing, stage, position)
                 : node->members         ? add_group_jobs(listing, stage, position)
                                         : add_job(listing, job_for(stage, position)));
        listing->depth--;
    }
    materialized->last_user = listing->jobs->count;
    return materialized->job - 1;
}

static int add_page_job(struct listing *listing, int number, int page, int previous)
{
    const struct gi_output *output = &listing->outputs->all[number];
    const struct gi_sink *sink = output->sink;
    struct gi_job job = job_for(listing->stages->first_sink + (int)(sink - listing->graph->sinks),
                                output->positions[page]);
    job.output = number;
    job.page = page;
    if (sink->range != GI_NO_VALUE)
        job.extra = require(listing, sink->range, job.position);
    if (output->layout.format->table || gi_layout_is_ordered(&output->layout))
        job.after = previous;
    return add_job(listing, job);
}

/* Lists the rows of the open tables up to this position, and forgets the tables that end. */
static void advance_tables(struct listing *listing, int last)
{
    while (listing->table_count > 0) {
        struct open_table *next = NULL;
        int position = INT32_MAX;
        for (struct open_table *table = listing->tables;
             table < listing->tables + listing->table_count; table++) {
            int own = listing->outputs->all[table->output].positions[table->page];
            if (own < position) {
                position = own;
                next = table;
            }
        }
        if (!next || position > last)
            return;
        next->previous = add_page_job(listing, next->output, next->page++, next->previous);
        if (next->page == listing->outputs->all[next->output].layout.page_count)
            *next = listing->tables[--listing->table_count];
    }
}

/* A table's rows are listed among the other outputs of its pass, so that a frame which both use is
 * computed once. */
static void add_output_jobs(struct listing *listing, int number)
{
    const struct gi_output *output = &listing->outputs->all[number];
    int pass = listing->graph->nodes[output->sink->value].pass, previous = -1;
    if (pass != listing->pass)
        advance_tables(listing, INT32_MAX);
    listing->pass = pass;
    if (output->layout.format->table && output->layout.page_count > 1 &&
        listing->table_count < MAX_OPEN_TABLES) {
        listing->tables[listing->table_count++] = (struct open_table){ number, 0, -1 };
        return;
    }
    for (int page = 0; page < output->layout.page_count; page++) {
        advance_tables(listing, output->positions[page]);
        previous = add_page_job(listing, number, page, previous);
    }
}

/* Returns false if the stages nest too deeply. */
static bool list_jobs(struct listing listing)
{
    size_t stages = (size_t)listing.stages->count;
    *listing.jobs = (struct gi_jobs){ .stage_counts = GI_NEW(int, stages) };
    listing.materialized = GI_NEW(struct materialized_frame *, stages);
    for (int i = 0; i < listing.outputs->count; i++)
        if (listing.outputs->all[i].state == GI_OUTPUT_DUE)
            add_output_jobs(&listing, i);
    advance_tables(&listing, INT32_MAX);
    for (size_t i = 0; i < stages; i++)
        free(listing.materialized[i]);
    free(listing.materialized);
    return !listing.too_deep;
}

bool gi_jobs_list(const struct gi_graph *graph, const struct gi_stages *stages,
                  const struct gi_outputs *outputs, const struct gi_settings *settings,
                  struct gi_jobs *jobs, struct gi_error *err)
{
    struct listing listing = { .outputs = outputs,
                               .graph = graph,
                               .stages = stages,
                               .settings = settings,
                               .jobs = jobs,
                               .demands = GI_NEW(int *, (size_t)stages->count) };
    for (int i = 0; i < stages->count; i++) {
        if (!stages->all[i].rolling.results)
            continue;
        listing.demands[i] = GI_NEW(int, (size_t)graph->nodes[stages->all[i].result].frame_count);
        listing.counts_demands = true;
    }
    if (listing.counts_demands) {
        list_jobs(listing);
        gi_jobs_free(jobs);
        listing.counts_demands = false;
    }
    bool ok = list_jobs(listing);
    for (int i = 0; i < stages->count; i++)
        free(listing.demands[i]);
    free(listing.demands);
    return ok ||
           gi_fail(err, GI_BAD_USAGE, "%s: more than %d steps in a row each need whole frames",
                   graph->pipeline->source, MAX_DEPTH);
}

void gi_jobs_free(struct gi_jobs *jobs)
{
    free(jobs->all);
    free(jobs->stage_counts);
    free(jobs->needs);
    *jobs = (struct gi_jobs){ 0 };
}
