#include "core/meta/georeference.h"

#include <math.h>

enum {
    KEY_RASTER_TYPE = 1025,
    KEY_CITATION = 1026,
    KEY_GEOGRAPHIC = 2048,
    KEY_GEOGRAPHIC_CITATION = 2049,
    KEY_PROJECTED = 3072,
    KEY_PROJECTED_CITATION = 3073,
    PIXEL_IS_POINT = 2,
    USER_DEFINED = 32767,
    MAX_KEYS = 256, /* GeoTIFF defines fewer than 60 */
};

struct key {
    uint16_t name, tag, count, value; /* with a tag, `value` is an index into that */
};

struct tiepoint {
    double column, row, component, x, y, z;
};

/* The directory's first entry is its header. */
static size_t key_count(const struct gi_page_tags *tags)
{
    const struct gi_tag *keys = tags ? &tags->all[GI_TAG_GEO_KEYS] : NULL;
    if (!keys || keys->count < 4)
        return 0;
    size_t declared = ((const struct key *)keys->items)->value;
    return GI_MIN(GI_MIN(declared, keys->count / 4 - 1), MAX_KEYS);
}

static const struct key *key_at(const struct gi_page_tags *tags, size_t index)
{
    return (const struct key *)tags->all[GI_TAG_GEO_KEYS].items + 1 + index;
}

static const struct key *find_key(const struct gi_page_tags *tags, int name)
{
    for (size_t i = 0; i < key_count(tags); i++)
        if (key_at(tags, i)->name == name)
            return key_at(tags, i);
    return NULL;
}

/* 0 if there is none. */
static double key_number(const struct gi_page_tags *tags, int name)
{
    const struct key *key = find_key(tags, name);
    if (!key || key->tag == 0)
        return key ? key->value : 0;
    const struct gi_tag *numbers = &tags->all[GI_TAG_GEO_NUMBERS];
    bool is_number =
        key->tag == gi_tag_traits[GI_TAG_GEO_NUMBERS].number && key->value < numbers->count;
    return is_number ? ((const double *)numbers->items)[key->value] : 0;
}

int gi_geo_epsg(const struct gi_page_tags *tags)
{
    double code = key_number(tags, find_key(tags, KEY_PROJECTED) ? KEY_PROJECTED : KEY_GEOGRAPHIC);
    return code > 0 && code < USER_DEFINED ? (int)code : 0;
}

char *gi_geo_citation(const struct gi_page_tags *tags)
{
    static const int names[] = { KEY_PROJECTED_CITATION, KEY_CITATION, KEY_GEOGRAPHIC_CITATION };
    for (size_t i = 0; i < GI_COUNT(names); i++) {
        const struct key *key = find_key(tags, names[i]);
        if (!key || key->value >= tags->all[GI_TAG_GEO_TEXT].count)
            continue;
        const char *text = (const char *)tags->all[GI_TAG_GEO_TEXT].items + key->value;
        return gi_copy_part(text, strcspn(text, "|"));
    }
    return NULL;
}

static size_t tiepoint_count(const struct gi_page_tags *tags)
{
    return tags ? tags->all[GI_TAG_TIEPOINTS].count / 6 : 0;
}

static bool has_scale(const struct gi_page_tags *tags)
{
    const double *scale = tags->all[GI_TAG_PIXEL_SCALE].items;
    return tags->all[GI_TAG_PIXEL_SCALE].count >= 2 && scale[0] != 0 && scale[1] != 0;
}

static bool has_matrix(const struct gi_page_tags *tags)
{
    return tags->all[GI_TAG_MATRIX].count == 16;
}

bool gi_is_georeferenced(const struct gi_page_tags *tags)
{
    return tags && (key_count(tags) > 0 || tiepoint_count(tags) > 0 || has_matrix(tags) ||
                    tags->all[GI_TAG_CAMERA_MODEL].count > 0);
}

/* From pixel coordinates to those in the tags, which may count from the first pixel's centre. */
static struct gi_affine to_raster(const struct gi_page_tags *tags)
{
    double shift = key_number(tags, KEY_RASTER_TYPE) == PIXEL_IS_POINT ? -0.5 : 0;
    return gi_affine_shift(shift, shift);
}

/* GDAL takes a negative ScaleY for a writer's mistake, and keeps north up. */
static struct gi_affine tied_transform(const struct gi_page_tags *tags)
{
    const double *scale = tags->all[GI_TAG_PIXEL_SCALE].items;
    const struct tiepoint *tie = tags->all[GI_TAG_TIEPOINTS].items;
    return (struct gi_affine){ scale[0],
                               0,
                               tie->x - tie->column * scale[0],
                               0,
                               -fabs(scale[1]),
                               tie->y + tie->row * fabs(scale[1]) };
}

bool gi_geo_transform(const struct gi_page_tags *tags, struct gi_affine *transform)
{
    if (tiepoint_count(tags) > 0 && has_scale(tags)) {
        *transform = tied_transform(tags);
    } else if (tags && has_matrix(tags)) {
        const double *m = tags->all[GI_TAG_MATRIX].items;
        *transform = (struct gi_affine){ m[0], m[1], m[3], m[4], m[5], m[7] };
    } else {
        return false;
    }
    *transform = gi_affine_compose(*transform, to_raster(tags));
    return true;
}

int gi_geo_control_points(const struct gi_page_tags *tags)
{
    struct gi_affine unused;
    return gi_geo_transform(tags, &unused) ? 0 : (int)tiepoint_count(tags);
}

/* A pixel scale can neither turn nor mirror. */
static void untie(struct gi_page_tags *tags)
{
    struct gi_affine tied = tied_transform(tags);
    const struct tiepoint *tie = tags->all[GI_TAG_TIEPOINTS].items;
    const struct gi_tag *scale = &tags->all[GI_TAG_PIXEL_SCALE];
    double z_scale = scale->count > 2 ? ((const double *)scale->items)[2] : 0;
    const double matrix[4][4] = { { tied.xx, tied.xy, 0, tied.x0 },
                                  { tied.yx, tied.yy, 0, tied.y0 },
                                  { 0, 0, z_scale, tie->z - tie->component * z_scale },
                                  { 0, 0, 0, 1 } };
    gi_page_tags_set(tags, GI_TAG_MATRIX, matrix, 16);
    gi_page_tags_set(tags, GI_TAG_PIXEL_SCALE, NULL, 0);
    gi_page_tags_set(tags, GI_TAG_TIEPOINTS, NULL, 0);
}

static void move_matrix(double *matrix, struct gi_affine map)
{
    for (double *row = matrix; row < matrix + 12; row += 4) {
        struct gi_affine moved =
            gi_affine_compose((struct gi_affine){ .xx = row[0], .xy = row[1], .x0 = row[3] }, map);
        row[0] = moved.xx;
        row[1] = moved.xy;
        row[3] = moved.x0;
    }
}

/* A lone tiepoint keeps its pixel coordinates, as some readers assume pixel (0, 0). With a negative
 * scale, which readers interpret differently, it keeps its map coordinates instead. */
static void move_tiepoints(struct gi_page_tags *tags, struct gi_affine map)
{
    struct tiepoint *ties = tags->all[GI_TAG_TIEPOINTS].items;
    if (tiepoint_count(tags) == 1 && has_scale(tags) &&
        ((const double *)tags->all[GI_TAG_PIXEL_SCALE].items)[1] > 0) {
        struct gi_point place =
            gi_affine_apply(gi_affine_compose(tied_transform(tags), map), ties->column, ties->row);
        ties->x = place.x;
        ties->y = place.y;
        return;
    }
    for (size_t i = 0; i < tiepoint_count(tags); i++) {
        struct gi_point pixel = gi_affine_apply(gi_affine_invert(map), ties[i].column, ties[i].row);
        ties[i].column = pixel.x;
        ties[i].row = pixel.y;
    }
}

static void move_scale(double *scale, struct gi_affine map)
{
    double width = hypot(map.xx * scale[0], map.yx * scale[1]);
    scale[1] = copysign(hypot(map.xy * scale[0], map.yy * scale[1]), scale[1]);
    scale[0] = copysign(width, scale[0]);
}

bool gi_geo_move(struct gi_page_tags *tags, struct gi_affine map)
{
    if (gi_affine_is_identity(map))
        return true;
    struct gi_affine raster = to_raster(tags);
    map = gi_affine_compose(raster, gi_affine_compose(map, gi_affine_invert(raster)));
    if (tiepoint_count(tags) > 0 && has_scale(tags) && !gi_affine_is_upright(map))
        untie(tags);
    if (has_matrix(tags))
        move_matrix(tags->all[GI_TAG_MATRIX].items, map);
    move_tiepoints(tags, map);
    if (has_scale(tags))
        move_scale(tags->all[GI_TAG_PIXEL_SCALE].items, map);
    bool had_camera = tags->all[GI_TAG_CAMERA_MODEL].count > 0;
    gi_page_tags_set(tags, GI_TAG_CAMERA_MODEL, NULL, 0);
    return !had_camera;
}

static bool close_to(double a, double b)
{
    return fabs(a - b) <= 1e-9 * GI_MAX(fabs(b), 1) || (isnan(a) && isnan(b));
}

/* Writers differ in the names that they give, and in which keys they leave implied. */
static bool systems_agree(const struct gi_page_tags *a, const struct gi_page_tags *b)
{
    for (size_t i = 0; i < key_count(a); i++) {
        int name = key_at(a, i)->name;
        if (name != KEY_RASTER_TYPE && find_key(b, name) &&
            !close_to(key_number(a, name), key_number(b, name)))
            return false;
    }
    return gi_geo_epsg(a) == gi_geo_epsg(b);
}

static bool transforms_agree(struct gi_affine a, struct gi_affine b, struct gi_size size)
{
    double tolerance = 1e-3 * fmin(hypot(b.xx, b.yx), hypot(b.xy, b.yy));
    for (int corner = 0; corner < 4; corner++) {
        int x = corner % 2 * size.width, y = corner / 2 * size.height;
        struct gi_point first = gi_affine_apply(a, x, y), second = gi_affine_apply(b, x, y);
        if (hypot(first.x - second.x, first.y - second.y) > tolerance)
            return false;
    }
    return true;
}

static bool numbers_agree(const struct gi_tag *a, const struct gi_tag *b)
{
    for (uint32_t i = 0; i < GI_MIN(a->count, b->count); i++)
        if (!close_to(((const double *)a->items)[i], ((const double *)b->items)[i]))
            return false;
    return a->count == b->count;
}

bool gi_geo_agree(const struct gi_page_tags *a, const struct gi_page_tags *b, struct gi_size size)
{
    if (!gi_is_georeferenced(a) || !gi_is_georeferenced(b))
        return gi_is_georeferenced(a) == gi_is_georeferenced(b);
    struct gi_affine first, second;
    bool has_first = gi_geo_transform(a, &first), has_second = gi_geo_transform(b, &second);
    if (has_first != has_second || !systems_agree(a, b))
        return false;
    if (has_first)
        return transforms_agree(first, second, size);
    return to_raster(a).x0 == to_raster(b).x0 &&
           numbers_agree(&a->all[GI_TAG_TIEPOINTS], &b->all[GI_TAG_TIEPOINTS]) &&
           numbers_agree(&a->all[GI_TAG_CAMERA_MODEL], &b->all[GI_TAG_CAMERA_MODEL]);
}
