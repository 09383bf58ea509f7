/* Plots a histogram. */
#include <math.h>

#include "core/base/memory.h"
#include "core/formats/tables/table.h"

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

static void add_value_axis(struct gi_text *svg, double low, double high)
{
    double span = high - low, step = tick_step(span), first = ceil(low / step);
    for (int tick = 0; tick <= MOST_TICKS && (first + tick) * step <= high; tick++) {
        double value = (first + tick) * step, x = LEFT + (value - low) / span * (RIGHT - LEFT);
        gi_text_printf(
            svg, "<path d=\"M%.1f %dv5\" stroke=\"#333\"/><text x=\"%.1f\" y=\"%d\">%.9g</text>\n",
            x, BOTTOM, x, BOTTOM + 20, value);
    }
    gi_text_printf(svg,
                   "<path d=\"M%d %dH%d\" stroke=\"#333\"/><text x=\"%d\" y=\"%d\">value</text>\n",
                   LEFT, BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 10);
}

static void add_bin(struct gi_table_writer *writer, const struct gi_cell *cells)
{
    if (writer->row_count == 0)
        writer->low = cells[0].number;
    writer->high = cells[1].number;
    writer->counts = gi_grow(writer->counts, writer->row_count, sizeof *writer->counts);
    writer->counts[writer->row_count] = (double)cells[2].integer;
}

static void plot(struct gi_table_writer *writer)
{
    const double *counts = writer->counts;
    int bins = (int)writer->row_count;
    double most = 1;
    for (int bin = 0; bin < bins; bin++)
        most = GI_MAX(most, counts[bin]);
    double step = fmax(tick_step(most), 1), top = ceil(most / step) * step;
    struct gi_text *svg = &writer->pending.text;
    gi_text_printf(svg,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                   "font-family=\"sans-serif\" font-size=\"13\" text-anchor=\"middle\">\n"
                   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                   WIDTH, HEIGHT);
    add_count_axis(svg, step, top);
    gi_text_printf(svg, "<path fill=\"#4a86c5\" stroke=\"#24568a\" d=\"M%d %d", LEFT, BOTTOM);
    for (int bin = 0; bin < bins; bin++)
        gi_text_printf(svg, "V%.2fH%.2f", BOTTOM - counts[bin] / top * (BOTTOM - TOP),
                       LEFT + (double)(bin + 1) / bins * (RIGHT - LEFT));
    gi_text_printf(svg, "V%dZ\"/>\n", BOTTOM);
    add_value_axis(svg, writer->low, writer->high);
    gi_text_printf(svg, "</svg>\n");
}

static const struct gi_table_format table = {
    .row = add_bin, .end = plot, .holds_histogram = true, .separators = "\n", .ignored = "\r"
};

const struct gi_format gi_format_svg = {
    .name = "SVG", .endings = { ".svg" }, .table = &table, .holds_series = true
};
