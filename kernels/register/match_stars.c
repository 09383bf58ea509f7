/* Matches two lists of stars. Triangles of the same shape propose motions. The one that brings most
 * stars onto partners is fitted to them by least squares, and is trusted if chance cannot explain
 * it and no other motion does nearly as well. Index 0 is the reference, and 1 the frame. */
#include <math.h>

#include "kernels/register/stars.h"

#define SHAPE_TOLERANCE 0.01
#define PAIRING_RADIUS 2.0
#define WORST_MEDIAN_ERROR 1.0 /* chance pairs within the radius have 1.4 */
#define MOST_SCALE 2.0
#define RIVAL_SHARE 0.75
#define FIXED_RADIUS 0.3 /* a peak that moves less may belong to the sensor */

enum {
    USED_STARS = 300,
    TRIANGLE_STARS = 40, /* the brightest, which make triangles and judge the proposals */
    NEIGHBOURS = 5,
    MAX_TRIANGLES = TRIANGLE_STARS * NEIGHBOURS * (NEIGHBOURS - 1) / 2,
    LEAST_PAIRS = 6,
    NO_PARTNER = -1,
};

struct triangle {
    struct gi_point shape; /* where the apex is if the longest side runs from (0, 0) to (1, 0) */
    int corners[3];        /* that side's ends, and the apex */
};

struct field {
    struct gi_star stars[GI_MAX_STARS];
    int count;
    struct triangle triangles[MAX_TRIANGLES];
    int triangle_count;
};

struct pair {
    const struct gi_star *from, *to;
};

static double squared_distance(struct gi_point a, const struct gi_star *b)
{
    return (a.x - b->x) * (a.x - b->x) + (a.y - b->y) * (a.y - b->y);
}

static struct gi_point moved(struct gi_affine map, const struct gi_star *star)
{
    return gi_affine_apply(map, star->x, star->y);
}

static double squared_gap(const struct gi_star *a, const struct gi_star *b)
{
    return squared_distance((struct gi_point){ a->x, a->y }, b);
}

static void add_triangle(struct field *field, int a, int b, int c)
{
    const struct gi_star *stars = field->stars;
    double ab = squared_gap(stars + a, stars + b), bc = squared_gap(stars + b, stars + c),
           ca = squared_gap(stars + c, stars + a);
    int apex = ab >= bc && ab >= ca ? c : bc >= ca ? a : b;
    int start = apex == a ? b : a, end = a + b + c - apex - start;
    struct gi_point side = { stars[end].x - stars[start].x, stars[end].y - stars[start].y };
    struct gi_point up = { stars[apex].x - stars[start].x, stars[apex].y - stars[start].y };
    double length = side.x * side.x + side.y * side.y;
    struct gi_point shape = { (up.x * side.x + up.y * side.y) / length,
                              (up.y * side.x - up.x * side.y) / length };
    struct triangle triangle = { shape, { start, end, apex } };
    if (shape.y < 0)
        triangle = (struct triangle){ { 1 - shape.x, -shape.y }, { end, start, apex } };
    for (int i = 0; i < field->triangle_count; i++)
        if (memcmp(field->triangles[i].corners, triangle.corners, sizeof triangle.corners) == 0)
            return;
    field->triangles[field->triangle_count++] = triangle;
}

static void make_triangles(struct field *field)
{
    int count = GI_MIN(field->count, TRIANGLE_STARS);
    field->triangle_count = 0;
    for (int own = 0; own < count; own++) {
        const struct gi_star *stars = field->stars, *star = stars + own;
        int nearest[TRIANGLE_STARS], found = 0;
        for (int other = 0; other < count; other++) {
            if (other == own)
                continue;
            int at = found++;
            for (; at > 0 &&
                   squared_gap(star, stars + nearest[at - 1]) > squared_gap(star, stars + other);
                 at--)
                nearest[at] = nearest[at - 1];
            nearest[at] = other;
        }
        for (int i = 1; i < GI_MIN(found, NEIGHBOURS); i++)
            for (int j = 0; j < i; j++)
                add_triangle(field, own, nearest[i], nearest[j]);
    }
}

static double weight_of(struct pair pair)
{
    return 1 / (pair.from->variance + pair.to->variance);
}

/* The shift, turn and scale with the least weighted squared error. */
static struct gi_affine fit(const struct pair *pairs, int count)
{
    struct gi_point from = { 0, 0 }, to = { 0, 0 };
    double total = 0, along = 0, across = 0, spread = 0;
    for (int i = 0; i < count; i++) {
        double weight = weight_of(pairs[i]);
        total += weight;
        from.x += weight * pairs[i].from->x, from.y += weight * pairs[i].from->y;
        to.x += weight * pairs[i].to->x, to.y += weight * pairs[i].to->y;
    }
    from.x /= total, from.y /= total, to.x /= total, to.y /= total;
    for (int i = 0; i < count; i++) {
        struct gi_point a = { pairs[i].from->x - from.x, pairs[i].from->y - from.y };
        struct gi_point b = { pairs[i].to->x - to.x, pairs[i].to->y - to.y };
        along += weight_of(pairs[i]) * (a.x * b.x + a.y * b.y);
        across += weight_of(pairs[i]) * (a.x * b.y - a.y * b.x);
        spread += weight_of(pairs[i]) * (a.x * a.x + a.y * a.y);
    }
    struct gi_affine turn = { along / spread,  -across / spread, to.x,
                              across / spread, along / spread,   to.y };
    return gi_affine_compose(turn, gi_affine_shift(-from.x, -from.y));
}

/* The nearest within `radius` among the first `count` stars. */
static int partner_at(const struct field *field, int count, struct gi_point at, double radius)
{
    int partner = NO_PARTNER;
    double least = radius * radius;
    for (int i = 0; i < GI_MIN(field->count, count); i++) {
        double distance = squared_distance(at, field->stars + i);
        if (distance < least)
            least = distance, partner = i;
    }
    return partner;
}

/* Pairs the first `count` stars of the reference. */
static int pair_up(const struct field *fields, struct gi_affine map, int count, struct pair *pairs)
{
    int found = 0;
    for (const struct gi_star *star = fields->stars;
         star < fields->stars + GI_MIN(fields->count, count); star++) {
        int partner = partner_at(&fields[1], USED_STARS, moved(map, star), PAIRING_RADIUS);
        if (partner != NO_PARTNER)
            pairs[found++] = (struct pair){ star, fields[1].stars + partner };
    }
    return found;
}

static bool is_allowed(struct gi_affine map, double max_shift)
{
    double area = map.xx * map.xx + map.xy * map.xy;
    return area <= MOST_SCALE * MOST_SCALE && area >= 1 / (MOST_SCALE * MOST_SCALE) &&
           fabs(map.x0) <= max_shift && fabs(map.y0) <= max_shift;
}

/* The most pairs that any proposal makes, not counting those that `known` makes too. */
static int best_proposal(const struct field *fields, double max_shift,
                         const struct gi_affine *known, struct gi_affine *best)
{
    int most = 0;
    for (int i = 0; i < fields[0].triangle_count; i++) {
        for (int j = 0; j < fields[1].triangle_count; j++) {
            const struct triangle *a = fields[0].triangles + i, *b = fields[1].triangles + j;
            if (!(fabs(a->shape.x - b->shape.x) < SHAPE_TOLERANCE &&
                  fabs(a->shape.y - b->shape.y) < SHAPE_TOLERANCE))
                continue;
            struct pair pairs[TRIANGLE_STARS];
            for (int corner = 0; corner < 3; corner++)
                pairs[corner] = (struct pair){ fields[0].stars + a->corners[corner],
                                               fields[1].stars + b->corners[corner] };
            struct gi_affine map = fit(pairs, 3);
            if (!is_allowed(map, max_shift + PAIRING_RADIUS))
                continue;
            int count = pair_up(fields, map, TRIANGLE_STARS, pairs), fresh = count;
            for (int k = 0; k < count && known; k++)
                fresh -= squared_distance(moved(*known, pairs[k].from), pairs[k].to) <
                         4 * PAIRING_RADIUS * PAIRING_RADIUS;
            if (fresh > most)
                most = fresh, *best = map;
        }
    }
    return most;
}

/* The median of the squared errors, each in its own variances if `weighted`. */
static double median_error(struct gi_affine map, const struct pair *pairs, int count, bool weighted)
{
    double errors[USED_STARS];
    for (int i = 0; i < count; i++)
        errors[i] = squared_distance(moved(map, pairs[i].from), pairs[i].to) *
                    (weighted ? weight_of(pairs[i]) : 1);
    return gi_median_of(errors, (size_t)count);
}

/* Leaves out the pairs with more than three times the median error. */
static struct gi_affine refit(struct gi_affine map, const struct pair *pairs, int count)
{
    struct pair kept[USED_STARS];
    double limit = 3 * 3 * median_error(map, pairs, count, true);
    int kept_count = 0;
    for (int i = 0; i < count; i++)
        if (squared_distance(moved(map, pairs[i].from), pairs[i].to) * weight_of(pairs[i]) <= limit)
            kept[kept_count++] = pairs[i];
    return fit(kept, kept_count);
}

/* How many pairs chance makes. Slightly wrong motions show this even where stars cluster. */
static double chance_pairs(const struct field *fields, struct gi_affine map, struct gi_size size)
{
    struct pair pairs[USED_STARS];
    double found = 0, aside = 3 * PAIRING_RADIUS;
    for (int i = 0; i < 4; i++) {
        struct gi_affine nudge = gi_affine_shift(i & 1 ? aside : -aside, i & 2 ? aside : -aside);
        found += pair_up(fields, gi_affine_compose(nudge, map), USED_STARS, pairs) / 4.0;
    }
    double if_even = M_PI * PAIRING_RADIUS * PAIRING_RADIUS / size.width / size.height *
                     GI_MIN(fields[0].count, USED_STARS) * GI_MIN(fields[1].count, USED_STARS);
    return GI_MAX(found, if_even);
}

static struct gi_motion match(struct field *fields, struct gi_size size, double max_shift)
{
    if (fields[1].count < LEAST_PAIRS)
        return gi_no_match(0, "it has fewer than 6 stars");
    if (fields[0].count < LEAST_PAIRS)
        return gi_no_match(0, "its reference has fewer than 6 stars");
    make_triangles(&fields[0]);
    make_triangles(&fields[1]);
    const char *mismatch = "its stars do not match those of its reference";
    struct gi_affine map, rival;
    int support = best_proposal(fields, max_shift, NULL, &map), count = 0;
    if (support < 3)
        return gi_no_match(0, mismatch);

    struct pair pairs[USED_STARS];
    for (int round = 0; round < 4; round++) {
        count = pair_up(fields, map, USED_STARS, pairs);
        if (count < LEAST_PAIRS)
            return gi_no_match(count, mismatch);
        map = refit(map, pairs, count);
    }
    double chance = chance_pairs(fields, map, size);
    if (count < LEAST_PAIRS + (int)(2 * chance + 5 * sqrt(chance)) || !is_allowed(map, max_shift) ||
        median_error(map, pairs, count, false) > WORST_MEDIAN_ERROR * WORST_MEDIAN_ERROR)
        return gi_no_match(count, mismatch);
    bool has_rival = best_proposal(fields, max_shift, &map, &rival) >= RIVAL_SHARE * support;
    return (struct gi_motion){ map, count,
                               has_rival ? "its stars match those of its reference in several ways"
                                         : NULL };
}

/* An upper bound on how far any pixel moves. */
static double farthest_move(struct gi_affine map, struct gi_size size)
{
    return fabs(map.x0) + fabs(map.y0) +
           (fabs(map.xx - 1) + fabs(map.xy)) * GI_MAX(size.width, size.height) / 2;
}

static void drop_fixed_stars(struct field *fields)
{
    bool is_fixed[2][GI_MAX_STARS] = { 0 };
    for (int i = 0; i < fields[0].count; i++) {
        struct gi_point at = { fields[0].stars[i].x, fields[0].stars[i].y };
        int partner = partner_at(&fields[1], GI_MAX_STARS, at, FIXED_RADIUS);
        if (partner != NO_PARTNER)
            is_fixed[0][i] = is_fixed[1][partner] = true;
    }
    for (int side = 0; side < 2; side++) {
        int count = 0;
        for (int i = 0; i < fields[side].count; i++)
            if (!is_fixed[side][i])
                fields[side].stars[count++] = fields[side].stars[i];
        fields[side].count = count;
    }
}

/* Hot pixels that lie in clumps, or that were debayered, pass for stars and match where they are.
 * So unless the frame has clearly moved, the peaks that have not are dropped for a second try. */
static struct gi_motion measure(struct gi_frame_call *call, const struct gi_image *reference,
                                const struct gi_image *frame, double max_shift)
{
    struct field *fields = *(struct field **)call->work;
    const struct gi_records *lists[] = { reference->records, frame->records };
    for (int side = 0; side < 2; side++) {
        fields[side].count = (int)lists[side]->count;
        for (int i = 0; i < fields[side].count; i++)
            memcpy(fields[side].stars + i, gi_record(lists[side], (size_t)i),
                   sizeof(struct gi_star));
    }
    struct gi_size size = { call->shapes.in[0].width, call->shapes.in[0].height };
    struct gi_motion motion = match(fields, size, max_shift);
    if (!motion.failure && farthest_move(motion.map, size) > FIXED_RADIUS)
        return motion;
    drop_fixed_stars(fields);
    struct gi_motion second = match(fields, size, max_shift);
    return !second.failure && farthest_move(second.map, size) > 3 * FIXED_RADIUS ? second : motion;
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    (void)args, (void)shapes;
    *(struct field **)work = scratch->host(scratch, 2 * sizeof(struct field));
}

const struct gi_register_method gi_by_stars = {
    .describe = &gi_find_stars,
    .work_size = sizeof(struct field *),
    .prepare = prepare,
    .measure = measure,
};
