#include "tests/c/support/naive_objects.h"

#include <math.h>

#include "core/base/memory.h"

static size_t area_of(struct gi_size size)
{
    return (size_t)size.width * size.height;
}

float *naive_distances(const float *pixels, struct gi_size size)
{
    const int width = size.width, count = (int)area_of(size);
    double *vertical = GI_NEW(double, area_of(size));
    float *distances = GI_NEW(float, area_of(size));
    for (int i = 0; i < count; i++)
        vertical[i] = pixels[i] == 0 ? 0 : i < width ? INFINITY : vertical[i - width] + 1;
    for (int i = count - width - 1; i >= 0; i--)
        vertical[i] = GI_MIN(vertical[i], vertical[i + width] + 1);
    for (int i = 0; i < count; i++) {
        double best = INFINITY;
        for (int x = 0, own = i % width; x < width; x++) {
            double square =
                (double)(x - own) * (x - own) + vertical[i - own + x] * vertical[i - own + x];
            best = GI_MIN(best, square);
        }
        distances[i] = (float)sqrt(best);
    }
    free(vertical);
    return distances;
}

/* `side` runs over a 3x3 window. -1 for no neighbour. */
static int neighbour(struct gi_size size, bool diagonal, int pixel, int side)
{
    int x = pixel % size.width + side % 3 - 1, y = pixel / size.width + side / 3 - 1;
    bool is_inside = x >= 0 && x < size.width && y >= 0 && y < size.height;
    return is_inside && side != 4 && (diagonal || side % 2) ? y * size.width + x : -1;
}

/* Floods each area of one kind. Lists its pixels in `found`, and gives their count. */
static int flood(const int *kinds, struct gi_size size, bool diagonal, int first, bool *seen,
                 int *found, bool *is_at_edge)
{
    int count = 0;
    found[count++] = first;
    seen[first] = true;
    *is_at_edge = false;
    for (int i = 0; i < count; i++) {
        for (int side = 0; side < 9; side++) {
            int next = neighbour(size, diagonal, found[i], side);
            *is_at_edge |= side % 2 && next < 0;
            if (next >= 0 && !seen[next] && kinds[next] == kinds[first]) {
                seen[next] = true;
                found[count++] = next;
            }
        }
    }
    return count;
}

struct saddle {
    float height;
    int a, b;
};

static int highest_first(const void *left, const void *right)
{
    const struct saddle *p = left, *q = right;
    if (p->height != q->height)
        return p->height > q->height ? -1 : 1;
    return p->a != q->a ? p->a - q->a : p->b - q->b;
}

static bool is_higher(const float *heights, int a, int b)
{
    return heights[a] > heights[b] || (heights[a] == heights[b] && a < b);
}

static int peak_of(int *links, int pixel)
{
    while (links[pixel] != pixel)
        pixel = links[pixel] = links[links[pixel]];
    return pixel;
}

/* Lowers the water from the top, one saddle at a time. Gives each basin a kind of its own. */
static void split(int *kinds, struct gi_size size, const struct gi_label_args *args)
{
    int count = (int)area_of(size), *links = GI_NEW(int, area_of(size));
    float *mask = GI_NEW(float, area_of(size));
    for (int i = 0; i < count; i++)
        mask[i] = (float)kinds[i];
    float *heights = naive_distances(mask, size);
    struct saddle *saddles = GI_NEW(struct saddle, 4 * area_of(size)), *end = saddles;
    for (int i = 0; i < count; i++) {
        links[i] = i;
        for (int side = 0; kinds[i] && side < 9; side++) {
            int next = neighbour(size, args->diagonal, i, side);
            if (next >= 0 && is_higher(heights, next, links[i]))
                links[i] = next;
            if (next > i && kinds[next])
                *end++ = (struct saddle){ fminf(heights[i], heights[next]), i, next };
        }
    }
    qsort(saddles, (size_t)(end - saddles), sizeof *saddles, highest_first);
    for (const struct saddle *saddle = saddles; saddle < end; saddle++) {
        int a = peak_of(links, saddle->a), b = peak_of(links, saddle->b);
        int lower = is_higher(heights, a, b) ? b : a;
        if (!((double)heights[lower] - saddle->height >= args->split))
            links[lower] = a + b - lower;
    }
    for (int i = 0; i < count; i++)
        kinds[i] *= 1 + peak_of(links, i);
    free(links), free(mask), free(heights), free(saddles);
}

float *naive_labels(const float *pixels, struct gi_size size, const struct gi_label_args *args)
{
    int count = (int)area_of(size);
    int *kinds = GI_NEW(int, area_of(size)), *found = GI_NEW(int, area_of(size));
    bool *seen = GI_NEW(bool, area_of(size)), is_at_edge;
    float *labels = GI_NEW(float, area_of(size)), last_label = 0;
    for (int i = 0; i < count; i++)
        kinds[i] = pixels[i] != 0 && !isnan(pixels[i]);
    for (int i = 0; args->fill_holes && i < count; i++) {
        int area = kinds[i] || seen[i] ? 0 : flood(kinds, size, false, i, seen, found, &is_at_edge);
        for (int j = 0; j < area; j++)
            kinds[found[j]] = !is_at_edge;
    }
    if (args->split > 0)
        split(kinds, size, args);
    memset(seen, 0, area_of(size));
    for (int i = 0; i < count; i++) {
        if (!kinds[i] || seen[i])
            continue;
        int area = flood(kinds, size, args->diagonal, i, seen, found, &is_at_edge);
        if (area < args->min_area || (args->max_area && area > args->max_area) ||
            (args->edge == GI_EDGE_DROP && is_at_edge))
            continue;
        last_label++;
        for (int j = 0; j < area; j++)
            labels[found[j]] = last_label;
    }
    free(kinds), free(found), free(seen);
    return labels;
}
