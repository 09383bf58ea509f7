#include "core/formats/tables/plot.h"

#include <math.h>

enum { WIDTH = 720, HEIGHT = 400, LEFT = 90, RIGHT = 690, TOP = 20, BOTTOM = 345, MOST_TICKS = 7 };

/* 1, 2 or 5 times a power of ten. */
static double tick_step(double span)
{
    double step = 1;
    while (step * MOST_TICKS > span && step > 1e-300)
        step /= 10;
    while (step * 5 * MOST_TICKS < span)
        step *= 10;
    return step * (step * MOST_TICKS >= span ? 1 : step * 2 * MOST_TICKS >= span ? 2 : 5);
}

static void add_count_axis(struct gi_text *svg, double step, double top)
{
    for (int tick = 0; tick * step <= top; tick++) {
        double y = BOTTOM - tick * step / top * (BOTTOM - TOP);
        gi_text_printf(svg,
                       "<path d=\"M%d %.1fH%d\" stroke=\"#ddd\"/>"
                       "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.7g</text>\n",
                       LEFT, y, RIGHT, LEFT - 8, y + 4, tick * step);
    }
    gi_text_printf(svg, "<text transform=\"translate(18 %d) rotate(-90)\">samples</text>\n",
                   (TOP + BOTTOM) / 2);
}

static void add_value_axis(struct gi_text *svg, const struct gi_bins *bins)
{
    double span = bins->high - bins->low, step = tick_step(span), first = ceil(bins->low / step);
    for (int tick = 0; tick <= MOST_TICKS && (first + tick) * step <= bins->high; tick++) {
        double value = (first + tick) * step,
               x = LEFT + (value - bins->low) / span * (RIGHT - LEFT);
        gi_text_printf(
            svg, "<path d=\"M%.1f %dv5\" stroke=\"#333\"/><text x=\"%.1f\" y=\"%d\">%.9g</text>\n",
            x, BOTTOM, x, BOTTOM + 20, value);
    }
    gi_text_printf(svg,
                   "<path d=\"M%d %dH%d\" stroke=\"#333\"/><text x=\"%d\" y=\"%d\">value</text>\n",
                   LEFT, BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 10);
}

struct gi_text gi_plot_histogram(const struct gi_bins *bins, const double *counts)
{
    double most = 1;
    for (int bin = 0; bin < bins->count; bin++)
        most = GI_MAX(most, counts[bin]);
    double step = fmax(tick_step(most), 1), top = ceil(most / step) * step;
    struct gi_text svg = { 0 };
    gi_text_printf(&svg,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                   "font-family=\"sans-serif\" font-size=\"13\" text-anchor=\"middle\">\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                   WIDTH, HEIGHT);
    add_count_axis(&svg, step, top);
    gi_text_printf(&svg, "<path fill=\"#4a86c5\" stroke=\"#24568a\" d=\"M%d %d", LEFT, BOTTOM);
    for (int bin = 0; bin < bins->count; bin++)
        gi_text_printf(&svg, "V%.2fH%.2f", BOTTOM - counts[bin] / top * (BOTTOM - TOP),
                       LEFT + (double)(bin + 1) / bins->count * (RIGHT - LEFT));
    gi_text_printf(&svg, "V%dZ\"/>\n", BOTTOM);
    add_value_axis(&svg, bins);
    gi_text_printf(&svg, "</svg>\n");
    return svg;
}
