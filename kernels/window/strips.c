#include "kernels/window/strips.h"

/* Narrower strips read memory in pieces too short to stream; wider ones outgrow the cache. */
enum { STRIP_WIDTH = 1024 };

struct gi_strips gi_strips_plan(struct gi_size window, int frame_width)
{
    /* Adjacent strips overlap by the window width, so wide windows get wide strips. */
    int widest = GI_MAX(STRIP_WIDTH, window.width);
    int count = GI_DIV_UP(frame_width, widest);
    int width = GI_ROUND_UP(GI_DIV_UP(frame_width, count), GI_CHUNK);
    /* A spare chunk takes the overrun of whole-chunk loops. An odd number of chunks spreads the
     * lines over all the cache's sets. */
    int chunks = GI_DIV_UP(width + window.width - 1, GI_CHUNK) + 1;
    return (struct gi_strips){ width, (chunks | 1) * GI_CHUNK };
}

int gi_doubling_lines(int window_height)
{
    int lines = 2; /* for the horizontal pass */
    for (struct gi_level level = gi_level_at(window_height, 1);;
         level = gi_level_above(window_height, level)) {
        lines += gi_level_lines(window_height, level);
        if (level.is_last)
            return lines;
    }
}
