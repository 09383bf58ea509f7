/* Georeferencing and pixel size follow the pixels, however those move. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/meta/georeference.h"

enum { WIDTH = 40, HEIGHT = 30, AREA = 1, POINT = 2 };

/* Each with what it makes of pixels 2 wide and 3 high. */
static const struct move {
    struct gi_affine map;
    double width, height;
    bool needs_matrix;
} moves[] = {
    { { 1, 0, 5, 0, 1, 7 }, 2, 3, false },           /* crop */
    { { 1, 0, -0.25, 0, 1, 0.5 }, 2, 3, false },     /* shift */
    { { 4, 0, 0, 0, 2, 0 }, 8, 6, false },           /* bin */
    { { 0.5, 0, 0, 0, 0.25, 0 }, 1, 0.75, false },   /* resize */
    { { -1, 0, WIDTH, 0, 1, 0 }, 2, 3, true },       /* flip x */
    { { 1, 0, 0, 0, -1, HEIGHT }, 2, 3, true },      /* flip y */
    { { 0, 1, 0, 1, 0, 0 }, 3, 2, true },            /* transpose */
    { { 0, -1, WIDTH, 1, 0, 0 }, 3, 2, true },       /* rotate by 90 */
    { { -1, 0, WIDTH, 0, -1, HEIGHT }, 2, 3, true }, /* by 180 */
    { { 0, 2, 0, -4, 0, HEIGHT }, 12, 4, true },     /* by 270, and bin */
};

static struct gi_page_tags with_keys(int raster_type)
{
    const uint16_t keys[] = { 1, 1, 0, 2, 1025, 0, 1, (uint16_t)raster_type, 3072, 0, 1, 32633 };
    struct gi_page_tags tags = { 0 };
    gi_page_tags_set(&tags, GI_TAG_GEO_KEYS, keys, GI_COUNT(keys));
    return tags;
}

static struct gi_page_tags tied(int raster_type)
{
    struct gi_page_tags tags = with_keys(raster_type);
    gi_page_tags_set(&tags, GI_TAG_PIXEL_SCALE, (const double[]){ 2, 3, 0 }, 3);
    gi_page_tags_set(&tags, GI_TAG_TIEPOINTS, (const double[]){ 10, 20, 0, 1000, 5000, 0 }, 6);
    return tags;
}

/* Where the tags put a point, worked out as the GeoTIFF standard says. */
static struct gi_point place(const struct gi_page_tags *tags, int raster_type, struct gi_point at)
{
    double i = at.x - (raster_type == POINT ? 0.5 : 0), j = at.y - (raster_type == POINT ? 0.5 : 0);
    const double *m = tags->all[GI_TAG_MATRIX].items, *tie = tags->all[GI_TAG_TIEPOINTS].items;
    const double *scale = tags->all[GI_TAG_PIXEL_SCALE].items;
    if (m)
        return (struct gi_point){ m[0] * i + m[1] * j + m[3], m[4] * i + m[5] * j + m[7] };
    return (struct gi_point){ tie[3] + (i - tie[0]) * scale[0], tie[4] - (j - tie[1]) * scale[1] };
}

static void assert_near(struct gi_point a, struct gi_point b)
{
    assert_true(hypot(a.x - b.x, a.y - b.y) < 1e-9);
}

static void assert_follows(const struct gi_page_tags *before, const struct gi_page_tags *after,
                           int raster_type, struct gi_affine map)
{
    static const struct gi_point points[] = { { 0, 0 }, { 3.5, 0.5 }, { 1, 6 } };
    struct gi_affine transform;
    assert_true(gi_geo_transform(after, &transform));
    for (const struct gi_point *at = points; at < points + GI_COUNT(points); at++) {
        struct gi_point expected = place(before, raster_type, gi_affine_apply(map, at->x, at->y));
        assert_near(place(after, raster_type, *at), expected);
        assert_near(gi_affine_apply(transform, at->x, at->y), expected);
    }
}

static void pixels_keep_their_place_through_two_moves(void **state)
{
    (void)state;
    for (int type = AREA; type <= POINT; type++) {
        for (size_t i = 0; i < GI_COUNT(moves) * GI_COUNT(moves); i++) {
            struct move first = moves[i / GI_COUNT(moves)], second = moves[i % GI_COUNT(moves)];
            struct gi_page_tags before = tied(type), stepwise = tied(type), at_once = tied(type);
            gi_geo_move(&stepwise, first.map);
            assert_int_equal(stepwise.all[GI_TAG_MATRIX].count, first.needs_matrix ? 16 : 0);
            assert_int_equal(stepwise.all[GI_TAG_PIXEL_SCALE].count, first.needs_matrix ? 0 : 3);
            assert_int_equal(stepwise.all[GI_TAG_TIEPOINTS].count, first.needs_matrix ? 0 : 6);
            assert_follows(&before, &stepwise, type, first.map);
            assert_false(gi_geo_agree(&before, &stepwise, (struct gi_size){ WIDTH, HEIGHT }));

            struct gi_affine both = gi_affine_compose(first.map, second.map);
            gi_geo_move(&stepwise, second.map);
            gi_geo_move(&at_once, both);
            assert_follows(&before, &stepwise, type, both);
            assert_true(gi_geo_agree(&at_once, &stepwise, (struct gi_size){ WIDTH, HEIGHT }));
            gi_page_tags_free(&before);
            gi_page_tags_free(&stepwise);
            gi_page_tags_free(&at_once);
        }
    }
}

static void control_points_move_with_their_pixels(void **state)
{
    (void)state;
    static const double ties[] = { 1, 2, 0, 100, 200, 5, 30, 4, 0, 300, 250, 6 };
    for (int type = AREA; type <= POINT; type++) {
        double half = type == POINT ? 0.5 : 0;
        for (const struct move *move = moves; move < moves + GI_COUNT(moves); move++) {
            struct gi_page_tags tags = with_keys(type);
            gi_page_tags_set(&tags, GI_TAG_TIEPOINTS, ties, GI_COUNT(ties));
            gi_geo_move(&tags, move->map);
            assert_int_equal(gi_geo_control_points(&tags), 2);
            const double *moved = tags.all[GI_TAG_TIEPOINTS].items;
            for (size_t at = 0; at < GI_COUNT(ties); at += 6) {
                assert_near(gi_affine_apply(move->map, moved[at] + half, moved[at + 1] + half),
                            (struct gi_point){ ties[at] + half, ties[at + 1] + half });
                assert_memory_equal(moved + at + 2, ties + at + 2, 4 * sizeof *ties);
            }
            gi_page_tags_free(&tags);
        }
    }
}

static void pixel_size_and_resolution_scale_and_swap(void **state)
{
    (void)state;
    for (const struct move *move = moves; move < moves + GI_COUNT(moves); move++) {
        struct gi_point expected = { move->width, move->height };
        struct gi_hyperstack hyperstack = { .pixel_width = { 2, "nm" },
                                            .pixel_height = { 3, "mm" },
                                            .origin = { 8, 9 } };
        assert_int_equal(gi_hyperstack_move(&hyperstack, move->map), !move->needs_matrix);
        assert_near(
            (struct gi_point){ hyperstack.pixel_width.value, hyperstack.pixel_height.value },
            expected);
        assert_string_equal(hyperstack.pixel_width.unit, move->map.xx == 0 ? "mm" : "nm");
        if (!move->needs_matrix)
            assert_near(gi_affine_apply(move->map, hyperstack.origin.x, hyperstack.origin.y),
                        (struct gi_point){ 8, 9 });

        struct gi_resolution moved = gi_resolution_move(
            (struct gi_resolution){ { 1, 2 }, { 1, 3 }, GI_PER_INCH }, move->map);
        assert_near((struct gi_point){ 1 / gi_ratio_value(moved.x), 1 / gi_ratio_value(moved.y) },
                    expected);
        assert_int_equal(moved.unit, GI_PER_INCH);
    }
}

static void fractions_are_exact_or_absent(void **state)
{
    (void)state;
    struct gi_ratio ratio = gi_ratio_near(1 / 0.65);
    assert_int_equal(ratio.numerator, 20);
    assert_int_equal(ratio.denominator, 13);
    static const double hopeless[] = { 0, -1, 1e-12, 1e12, INFINITY, NAN };
    for (size_t i = 0; i < GI_COUNT(hopeless); i++)
        assert_int_equal(gi_ratio_near(hopeless[i]).numerator, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pixels_keep_their_place_through_two_moves),
        cmocka_unit_test(control_points_move_with_their_pixels),
        cmocka_unit_test(pixel_size_and_resolution_scale_and_swap),
        cmocka_unit_test(fractions_are_exact_or_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
