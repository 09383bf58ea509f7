/* A histogram as an SVG picture. */
#ifndef GI_CORE_FORMATS_TABLES_PLOT_H
#define GI_CORE_FORMATS_TABLES_PLOT_H

#include "core/base/text.h"
#include "kernels/measure/bins.h"

struct gi_text gi_plot_histogram(const struct gi_bins *bins, const double *counts);

#endif
