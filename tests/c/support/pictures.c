#include "tests/c/support/pictures.h"

#include "core/base/memory.h"

/* Square rings, each cut open and joined to the next at its top left. */
static bool is_on_spiral(int x, int y, struct gi_size size)
{
    int ring = GI_MIN(GI_MIN(x, size.width - 1 - x), GI_MIN(y, size.height - 1 - y));
    return (ring % 2 == 0) != (x == ring && y == ring + 1);
}

static bool is_set(enum picture picture, int x, int y, struct gi_size size, int percent,
                   struct random *random)
{
    switch (picture) {
    case PICTURE_NOISE:
        return random_int(random, 0, 99) < percent;
    case PICTURE_FEW_ZEROS:
        return random_int(random, 0, size.width * size.height / 3) > 0;
    case PICTURE_SPIRAL:
        return is_on_spiral(x, y, size);
    case PICTURE_CHEQUERBOARD:
        return (x + y) % 2;
    case PICTURE_COMB:
        return x % 2 || y == size.height - 1;
    case PICTURE_DIAGONAL:
        return x != y;
    default:
        return picture == PICTURE_FULL;
    }
}

/* Some discs are of background, and make holes. */
static void draw_disc(float *pixels, struct gi_size size, struct random *random)
{
    bool is_hole = random_int(random, 0, 4) == 0;
    int radius = random_int(random, 1, is_hole ? 3 : 14);
    int cx = random_int(random, 0, size.width - 1), cy = random_int(random, 0, size.height - 1);
    for (int y = GI_MAX(cy - radius, 0); y <= GI_MIN(cy + radius, size.height - 1); y++)
        for (int x = GI_MAX(cx - radius, 0); x <= GI_MIN(cx + radius, size.width - 1); x++)
            if ((x - cx) * (x - cx) + (y - cy) * (y - cy) <= radius * radius)
                pixels[(size_t)y * size.width + x] = !is_hole;
}

float *make_picture(enum picture picture, struct gi_size size, struct random *random)
{
    size_t count = (size_t)size.width * size.height;
    float *pixels = GI_NEW(float, count);
    int percent = random_int(random, 20, 90);
    for (size_t i = 0; i < count; i++)
        pixels[i] =
            is_set(picture, (int)(i % size.width), (int)(i / size.width), size, percent, random);
    for (size_t i = 0; picture == PICTURE_DISCS && i <= count / 500; i++)
        draw_disc(pixels, size, random);
    return pixels;
}
