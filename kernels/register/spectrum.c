#include "kernels/register/spectrum.h"

#include "kernels/fft/fft.h"
#include "kernels/pointwise/elementary.h"
#include "kernels/resample/filter.h"

#define LEAST_SIGNAL 0.05 /* of a ring's power, as white content has as much in the corners */
#define LEAST_NOISE 1e-5  /* of the strongest ring's power: below it lie the window's own traces */
#define LONGEST_STEP 0.5

enum { ROUNDS = 2, STEPS_A_ROUND = 2 };

struct complex_number {
    double real, imaginary;
};

static int columns_of(const struct gi_cross_spectrum *spectrum)
{
    return spectrum->size.width / 2 + 1;
}

static const float *cross_row(const struct gi_cross_spectrum *spectrum, int row)
{
    return spectrum->sums + (size_t)row * spectrum->row_floats;
}

static unsigned char *ring_row(const struct gi_cross_spectrum *spectrum, int row)
{
    return spectrum->rings + (size_t)row * (size_t)columns_of(spectrum);
}

static double frequency_down(const struct gi_cross_spectrum *spectrum, int row)
{
    return (double)gi_fft_frequency(row, spectrum->size.height) / spectrum->size.height;
}

/* A column also stands for its conjugate, except the first. */
static double column_weight(int column)
{
    return column == 0 ? 0.5 : 1;
}

struct gi_cross_spectrum gi_cross_spectrum_prepare(struct gi_scratch *scratch, struct gi_size size)
{
    struct gi_cross_spectrum spectrum = { .size = size };
    size_t columns = (size_t)columns_of(&spectrum), rows = (size_t)size.height;
    spectrum.row_floats = (size_t)gi_row_samples(2 * (int)columns, 2);
    spectrum.sums = scratch->host(scratch, rows * spectrum.row_floats * sizeof(float));
    spectrum.rings = scratch->host(scratch, rows * columns);
    spectrum.phases = scratch->host(scratch, columns * sizeof(struct complex_number));
    return spectrum;
}

void gi_cross_spectrum_begin(struct gi_cross_spectrum *spectrum)
{
    memset(spectrum->counts, 0, sizeof spectrum->counts);
    double column_step = 2.0 * GI_RINGS / spectrum->size.width;
    for (int row = 0; row < spectrum->size.height; row++) {
        double down = 2 * GI_RINGS * frequency_down(spectrum, row);
        unsigned char *rings = ring_row(spectrum, row);
        int column = 0, columns = columns_of(spectrum);
        for (int ring = 0; ring <= GI_CORNERS; ring++) {
            double room = (ring + 1) * (ring + 1) - down * down;
            double end = ring == GI_CORNERS ? columns
                         : room > 0         ? ceil(sqrt(room) / column_step)
                                            : 0;
            int count = GI_MIN((int)end, columns) - column;
            memset(rings + column, ring, (size_t)count);
            spectrum->counts[ring] += count - (column == 0 && count > 0 ? 0.5 : 0);
            column += count;
        }
    }
}

static double ring_mean(const struct gi_cross_spectrum *spectrum, int ring, double sum)
{
    return spectrum->counts[ring] > 0 ? sum / spectrum->counts[ring] : 0;
}

void gi_cross_spectrum_survey(struct gi_cross_spectrum *spectrum)
{
    double sums[GI_RINGS + 1][2] = { { 0 } };
    int columns = columns_of(spectrum);
    for (int row = 0; row < spectrum->size.height; row++) {
        const float *powers = cross_row(spectrum, row) + gi_component_start(2 * columns, 1);
        const unsigned char *rings = ring_row(spectrum, row);
        for (int column = 0; column < columns; column++, powers += 2) {
            sums[rings[column]][0] += column_weight(column) * powers[0];
            sums[rings[column]][1] += column_weight(column) * powers[1];
        }
    }
    for (int ring = 0; ring <= GI_CORNERS; ring++)
        spectrum->powers[ring] = ring_mean(spectrum, ring, sqrt(sums[ring][0] * sums[ring][1]));
}

static double bell(double sigmas)
{
    return gi_exp2(-0.5 * M_LOG2E * sigmas * sigmas);
}

static double ring_frequency(int ring)
{
    return (ring + 0.5) / (2 * GI_RINGS);
}

static double band_weight(const struct gi_cross_spectrum *spectrum, int ring)
{
    return bell(ring_frequency(ring) / spectrum->bandwidth_cycles);
}

/* White noise has the corners' power in every ring, less what went with the background. */
static double power_above_noise(const struct gi_cross_spectrum *spectrum, int ring)
{
    double passed = 1 - bell(2 * M_PI * spectrum->background_pixels * ring_frequency(ring));
    return spectrum->powers[ring] - passed * passed * spectrum->powers[GI_CORNERS];
}

static double search_weight(const struct gi_cross_spectrum *spectrum, int ring)
{
    double power = spectrum->powers[ring];
    double signal = GI_MAX(power_above_noise(spectrum, ring), LEAST_SIGNAL * power);
    return power > 0 ? band_weight(spectrum, ring) * signal / (power * sqrt(power)) : 0;
}

void gi_cross_spectrum_whiten(const struct gi_cross_spectrum *spectrum, float *whitened)
{
    float weights[GI_RINGS + 1] = { 0 };
    for (int ring = 0; ring < GI_RINGS; ring++)
        weights[ring] = (float)search_weight(spectrum, ring);
    for (int row = 0; row < spectrum->size.height; row++) {
        const float *cross = cross_row(spectrum, row);
        const unsigned char *rings = ring_row(spectrum, row);
        for (int i = 0; i < 2 * columns_of(spectrum); i++)
            *whitened++ = cross[i] * weights[rings[i / 2]];
    }
}

/* e^(2 pi i turns), for a few turns either way. */
static struct complex_number turned(double turns)
{
    double half_turns = 2 * fabs(turns), sine = gi_sin_pi(half_turns);
    return (struct complex_number){ gi_sin_pi(half_turns + 0.5), turns < 0 ? -sine : sine };
}

static struct complex_number times(struct complex_number a, struct complex_number b)
{
    return (struct complex_number){ a.real * b.real - a.imaginary * b.imaginary,
                                    a.real * b.imaginary + a.imaginary * b.real };
}

/* Each column's factor that undoes a shift across, with the column's weight. */
static const struct complex_number *column_phases(const struct gi_cross_spectrum *spectrum,
                                                  double shift)
{
    struct complex_number *phases = (struct complex_number *)spectrum->phases;
    for (int column = 0; column < columns_of(spectrum); column++) {
        struct complex_number phase = turned(shift * column / spectrum->size.width);
        phases[column] = times(phase, (struct complex_number){ column_weight(column), 0 });
    }
    return phases;
}

/* Each ring's mean power that agrees between the frames at this shift, and at least 0. */
static void find_signal(const struct gi_cross_spectrum *spectrum, struct gi_point shift,
                        double *signal)
{
    const struct complex_number *phases = column_phases(spectrum, shift.x);
    memset(signal, 0, GI_RINGS * sizeof *signal);
    for (int row = 0; row < spectrum->size.height; row++) {
        struct complex_number down = turned(shift.y * frequency_down(spectrum, row));
        const float *cross = cross_row(spectrum, row);
        const unsigned char *rings = ring_row(spectrum, row);
        for (int column = 0; rings[column] != GI_CORNERS; column++, cross += 2) {
            struct complex_number own = { cross[0], cross[1] };
            signal[rings[column]] += times(times(own, phases[column]), down).real;
        }
    }
    for (int ring = 0; ring < GI_RINGS; ring++)
        signal[ring] = ring_mean(spectrum, ring, GI_MAX(signal[ring], 0));
}

/* One step of Newton's method on the weighted correlation. Returns its roundness. */
static double step_up(const struct gi_cross_spectrum *spectrum, const double *weights,
                      struct gi_point *shift)
{
    const struct complex_number *phases = column_phases(spectrum, shift->x);
    double slope_x = 0, slope_y = 0, xx = 0, xy = 0, yy = 0; /* the curvatures are negated */
    for (int row = 0; row < spectrum->size.height; row++) {
        const float *cross = cross_row(spectrum, row);
        const unsigned char *rings = ring_row(spectrum, row);
        struct complex_number moments[3] = { { 0, 0 } }; /* by powers of the column */
        for (int column = 0; rings[column] != GI_CORNERS; column++, cross += 2) {
            struct complex_number own = { cross[0], cross[1] };
            own = times(own, phases[column]);
            double factor = weights[rings[column]];
#pragma GCC unroll 3
            for (int power = 0; power < 3; power++, factor *= column) {
                moments[power].real += factor * own.real;
                moments[power].imaginary += factor * own.imaginary;
            }
        }
        double cycles = frequency_down(spectrum, row);
        double ky = 2 * M_PI * cycles, kx = 2 * M_PI / spectrum->size.width;
        struct complex_number down = turned(shift->y * cycles);
        for (int power = 0; power < 3; power++)
            moments[power] = times(moments[power], down);
        slope_x -= kx * moments[1].imaginary;
        slope_y -= ky * moments[0].imaginary;
        xx += kx * kx * moments[2].real;
        xy += kx * ky * moments[1].real;
        yy += ky * ky * moments[0].real;
    }
    double determinant = xx * yy - xy * xy;
    if (!(xx > 0 && determinant > 0 && isfinite(determinant)))
        return 0;
    double dx = (yy * slope_x - xy * slope_y) / determinant;
    double dy = (xx * slope_y - xy * slope_x) / determinant;
    shift->x += GI_MAX(GI_MIN(dx, LONGEST_STEP), -LONGEST_STEP);
    shift->y += GI_MAX(GI_MIN(dy, LONGEST_STEP), -LONGEST_STEP);
    return 4 * determinant / ((xx + yy) * (xx + yy));
}

/* The weights are Hannan and Thomson's, which give the most likely shift. They depend on the
 * shift, so they are worked out again as it improves. */
double gi_cross_spectrum_climb(const struct gi_cross_spectrum *spectrum, struct gi_point *shift)
{
    double strongest = 0, roundness = 1;
    for (int ring = 0; ring < GI_RINGS; ring++)
        strongest = GI_MAX(strongest, spectrum->powers[ring]);
    for (int round = 0; round < ROUNDS && roundness > 0; round++) {
        double weights[GI_RINGS];
        find_signal(spectrum, *shift, weights);
        for (int ring = 0; ring < GI_RINGS; ring++) {
            double signal = weights[ring];
            double noise = GI_MAX(spectrum->powers[ring] - signal, LEAST_NOISE * strongest);
            weights[ring] = band_weight(spectrum, ring) * signal / (noise * (noise + 2 * signal));
        }
        for (int step = 0; step < STEPS_A_ROUND && roundness > 0; step++)
            roundness = step_up(spectrum, weights, shift);
    }
    return roundness;
}

/* The search's correlation, in the deviations that it has between unrelated frames. */
static double significance(const struct gi_cross_spectrum *spectrum, const double *signal,
                           double pixels)
{
    double sum = 0, variance = 0;
    for (int ring = 0; ring < GI_RINGS; ring++) {
        double weight = search_weight(spectrum, ring), spread = weight * spectrum->powers[ring];
        sum += spectrum->counts[ring] * weight * signal[ring];
        variance += spectrum->counts[ring] * spread * spread / 2;
    }
    return sum * sqrt(pixels / spectrum->size.width / spectrum->size.height / variance);
}

/* Finer rings count for more, so that the wide glow round one bright spot does not decide. */
struct gi_agreement gi_cross_spectrum_agreement(const struct gi_cross_spectrum *spectrum,
                                                struct gi_point shift, double pixels)
{
    double signal[GI_RINGS], common = 0, above_noise = 0, all = 0;
    find_signal(spectrum, shift, signal);
    for (int ring = 0; ring < GI_RINGS; ring++) {
        double weight = spectrum->counts[ring] * band_weight(spectrum, ring) * ring_frequency(ring);
        common += weight * signal[ring];
        above_noise += weight * power_above_noise(spectrum, ring);
        all += weight * spectrum->powers[ring];
    }
    return (struct gi_agreement){ common / GI_MAX(above_noise, common), common / all,
                                  significance(spectrum, signal, pixels) };
}
