#include "kernels/register/peak.h"

#include <stdlib.h>

#include "kernels/fft/fft.h"
#include "kernels/pointwise/elementary.h"
#include "kernels/window/window.h"

#define LEAST_NOISE 4.5   /* in small frames, whose edges make peaks of their own */
#define LEAST_OVERLAP 0.7 /* see `find_rival` */

/* Of a peak, in the frame's pixels. */
enum { WIDEST_RADIUS = 10 };

struct place {
    int x, y; /* signed shifts */
    double height;
};

static double height_at(const struct gi_plane *map, int x, int y)
{
    return ((const float *)gi_plane_row(map, gi_modulo(y, map->height)))[gi_modulo(x, map->width)];
}

static double overlap_at(const struct gi_plane *map, struct place place)
{
    return (1 - fabs((double)place.x / map->width)) * (1 - fabs((double)place.y / map->height));
}

static bool is_summit(const struct gi_plane *map, struct place place)
{
    for (int i = 0; i < 9; i++)
        if (height_at(map, place.x + i % 3 - 1, place.y + i / 3 - 1) > place.height)
            return false;
    return true;
}

static bool is_within(struct place place, double reach)
{
    return fabs((double)place.x) <= reach && fabs((double)place.y) <= reach;
}

struct survey {
    struct place best; /* within reach */
    double highest, deviation;
};

static struct survey survey_map(const struct gi_plane *map, double reach)
{
    struct survey survey = { 0 };
    double squares = 0;
    for (int y = 0; y < map->height; y++) {
        const float *row = gi_plane_row(map, y);
        for (int x = 0; x < map->width; x++) {
            squares += (double)row[x] * row[x];
            if (!(row[x] > survey.best.height))
                continue;
            struct place place = { gi_fft_frequency(x, map->width),
                                   gi_fft_frequency(y, map->height), row[x] };
            survey.highest = GI_MAX(survey.highest, place.height);
            if (is_within(place, reach))
                survey.best = place;
        }
    }
    survey.deviation = sqrt(squares / map->width / map->height);
    return survey;
}

/* The repeats of a periodic pattern look weaker the farther they are, as the frames overlap less
 * there. Near ones get that back; for far ones it would only magnify the noise. */
static double find_rival(const struct gi_plane *map, struct place best, double reach)
{
    double highest = 0, own_overlap = overlap_at(map, best);
    for (int y = 0; y < map->height; y++) {
        const float *row = gi_plane_row(map, y);
        for (int x = 0; x < map->width; x++) {
            if (row[x] <= highest * LEAST_OVERLAP)
                continue;
            struct place place = { gi_fft_frequency(x, map->width),
                                   gi_fft_frequency(y, map->height), row[x] };
            int distance = GI_MAX(abs(place.x - best.x), abs(place.y - best.y));
            double overlap = overlap_at(map, place) / own_overlap;
            double height = place.height / (overlap < 1 && overlap > LEAST_OVERLAP ? overlap : 1);
            if (height > highest && distance > 1 && is_within(place, reach) &&
                is_summit(map, place))
                highest = height;
        }
    }
    return highest;
}

static double find_ridge(const struct gi_plane *map, struct place best, int radius)
{
    double highest = 0;
    radius = GI_MIN(radius, GI_MIN(map->width, map->height) / 2);
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x += abs(y) == radius ? 1 : 2 * radius)
            highest = fmax(highest, height_at(map, best.x + x, best.y + y));
    return highest;
}

/* Of the parabola through three heights, from the middle one. */
static double vertex(double before, double own, double after)
{
    double curvature = 2 * own - before - after;
    return curvature > 0 ? GI_MAX(GI_MIN((after - before) / (2 * curvature), 1), -1) : 0;
}

struct gi_peak gi_find_peak(const struct gi_plane *map, int binning, double max_shift)
{
    double reach = max_shift / binning + 0.5;
    struct survey survey = survey_map(map, reach);
    struct place best = survey.best;
    if (!(survey.deviation > 0 && isfinite(survey.deviation)))
        return (struct gi_peak){ 0 };
    double x = best.x + vertex(height_at(map, best.x - 1, best.y), best.height,
                               height_at(map, best.x + 1, best.y));
    double y = best.y + vertex(height_at(map, best.x, best.y - 1), best.height,
                               height_at(map, best.x, best.y + 1));
    return (struct gi_peak){
        .shift = { x * binning, y * binning },
        .score = best.height / survey.deviation,
        .best_anywhere = survey.highest / survey.deviation,
        .noise = GI_MAX(sqrt(2 * M_LN2 * gi_log2((double)map->width * map->height)), LEAST_NOISE),
        .rival = find_rival(map, best, reach) / survey.deviation,
        .ridge = find_ridge(map, best, WIDEST_RADIUS / binning + 1) / survey.deviation,
    };
}
