#include "core/meta/wcs.h"

#include <math.h>
#include <stdlib.h>

#define AXIS_KEYS                                                                                  \
    "CTYPE#? CUNIT#? CRVAL#? CRPIX#? CDELT#? CROTA# CNAME#? CRDER#? CSYER#? PC#_#? CD#_#? PV#_#? " \
    "PS#_#? PC00# CD00#"
#define SIP_KEYS "A_#_# B_#_# AP_#_# BP_#_# A_ORDER B_ORDER AP_ORDER BP_ORDER A_DMAX B_DMAX"
/* These point to tables in other HDUs, which an output does not have. */
#define LOOKUP_KEYS "CPDIS#? CQDIS#? DP#? DQ#? CPERR#? CQERR#? D2IM* AXISCORR NPOLEXT"
#define PLATE_KEYS \
    "AMDX# AMDY# AMDREX# AMDREY# PPO# CNPIX# PLTRA* PLTDEC* PLTSCALE XPIXELSZ YPIXELSZ"

const char gi_wcs_keys[] = AXIS_KEYS " " SIP_KEYS " " LOOKUP_KEYS " " PLATE_KEYS
                                     " WCSAXES? WCSNAME? LONPOLE? LATPOLE? WAT#_#";

enum { MOST_SIP_ORDER = 15, MOST_AXES = 9 };

static bool has_wcs(const char *cards)
{
    return gi_cards_have(cards, "CRPIX#? CRVAL#? AMDX#");
}

bool gi_has_sky_wcs(const char *cards)
{
    return has_wcs(cards) && !gi_cards_say(cards, "CTYPE1", "LINEAR");
}

static bool has_same_value(const char *a, const char *b, const char *key)
{
    double first = gi_cards_number(a, key, NAN), second = gi_cards_number(b, key, NAN);
    char *text = gi_cards_text(a, key);
    bool is_same = isnan(first) ? !text || gi_cards_say(b, key, text)
                                : fabs(first - second) <= 1e-9 * fabs(first);
    free(text);
    return is_same;
}

/* Whether `b` has each of the system's cards in `a`. */
static bool repeats_wcs(const char *a, const char *b)
{
    for (const char *card = a; *card; card = gi_card_after(card)) {
        struct gi_card_key key = gi_card_key(card);
        if (gi_key_matches(key.chars, AXIS_KEYS " " SIP_KEYS) && !has_same_value(a, b, key.chars))
            return false;
    }
    return true;
}

bool gi_wcs_agree(const char *a, const char *b)
{
    if (!gi_has_sky_wcs(a) || !gi_has_sky_wcs(b))
        return gi_has_sky_wcs(a) == gi_has_sky_wcs(b);
    return repeats_wcs(a, b) && repeats_wcs(b, a);
}

static bool is_shift(struct gi_affine map)
{
    return map.xx == 1 && map.yy == 1 && map.xy == 0 && map.yx == 0;
}

/* A header may have 27 systems. `version` is the letter that ends the keywords of one, or empty. */
static bool has_version(const char *cards, const char *version, const char *pattern)
{
    return gi_cards_have(cards, gi_key("%s%s", pattern, version).chars);
}

/* FITS has the centre of the first pixel at 1, and a map at 0.5. */
static void move_reference_pixel(struct gi_text *cards, const char *version, struct gi_affine map)
{
    struct gi_card_key x = gi_key("CRPIX1%s", version), y = gi_key("CRPIX2%s", version);
    struct gi_point old = { gi_cards_number(cards->chars, x.chars, 0) - 0.5,
                            gi_cards_number(cards->chars, y.chars, 0) - 0.5 };
    struct gi_point moved = gi_affine_apply(gi_affine_invert(map), old.x, old.y);
    gi_cards_set_number(cards, x.chars, moved.x + 0.5);
    gi_cards_set_number(cards, y.chars, moved.y + 0.5);
}

/* Multiplies the first two columns of the matrix PC or CD by the map. */
static void move_matrix(struct gi_text *cards, const char *name, const char *version,
                        struct gi_affine map)
{
    bool has_unit_diagonal = *name == 'P';
    for (int row = 1; row <= MOST_AXES; row++) {
        struct gi_card_key x = gi_key("%s%d_1%s", name, row, version),
                           y = gi_key("%s%d_2%s", name, row, version);
        double a = gi_cards_number(cards->chars, x.chars, has_unit_diagonal && row == 1);
        double b = gi_cards_number(cards->chars, y.chars, has_unit_diagonal && row == 2);
        if (a == 0 && b == 0)
            continue;
        gi_cards_set_number(cards, x.chars, a * map.xx + b * map.yx);
        gi_cards_set_number(cards, y.chars, a * map.xy + b * map.yy);
    }
}

/* Gives an old header's rotation as a PC matrix, which can take any map. */
static void modernise(struct gi_text *cards)
{
    for (int row = 1; row <= MOST_AXES && gi_cards_have(cards->chars, "PC00# CD00#"); row++) {
        for (int column = 1; column <= MOST_AXES; column++) {
            for (const char *name = "PC\0CD\0"; *name; name += 3) {
                double value = gi_cards_number(cards->chars,
                                               gi_key("%s00%d00%d", name, row, column).chars, NAN);
                if (!isnan(value))
                    gi_cards_set_number(cards, gi_key("%s%d_%d", name, row, column).chars, value);
            }
        }
    }
    double angle = gi_cards_number(cards->chars, "CROTA2", 0) * M_PI / 180;
    double aspect =
        gi_cards_number(cards->chars, "CDELT2", 1) / gi_cards_number(cards->chars, "CDELT1", 1);
    if (angle != 0 && isnormal(aspect) && !gi_cards_have(cards->chars, "PC#_# CD#_#")) {
        gi_cards_set_number(cards, "PC1_1", cos(angle));
        gi_cards_set_number(cards, "PC1_2", -aspect * sin(angle));
        gi_cards_set_number(cards, "PC2_1", sin(angle) / aspect);
        gi_cards_set_number(cards, "PC2_2", cos(angle));
    }
    gi_cards_remove(cards, "CROTA# PC00# CD00#");
}

static void scale_card(struct gi_text *cards, struct gi_card_key key, double absent, double factor)
{
    double value = gi_cards_number(cards->chars, key.chars, absent);
    if (factor != 1 && value != 0 && isfinite(value * factor))
        gi_cards_set_number(cards, key.chars, value * factor);
}

static void move_scales(struct gi_text *cards, const char *version, struct gi_affine map)
{
    bool has_pc = has_version(cards->chars, version, "PC#_#"),
         has_cd = has_version(cards->chars, version, "CD#_#");
    if (has_cd)
        move_matrix(cards, "CD", version, map);
    if (has_cd && !has_pc) { /* then CDELT does not count, and would only mislead */
        gi_cards_remove(cards, gi_key("CDELT1%s CDELT2%s", version, version).chars);
    } else if (has_pc || map.xy != 0 || map.yx != 0) {
        move_matrix(cards, "PC", version, map);
    } else {
        scale_card(cards, gi_key("CDELT1%s", version), 1, map.xx);
        scale_card(cards, gi_key("CDELT2%s", version), 1, map.yy);
    }
}

/* terms[p][q] multiplies u^p v^q. */
struct polynomial {
    double terms[MOST_SIP_ORDER + 1][MOST_SIP_ORDER + 1];
};

/* The polynomial `name` of the cards, with u and v replaced by their map. */
static struct polynomial substitute(const char *cards, const char *name, struct gi_affine map)
{
    struct polynomial result = { 0 };
    int order = (int)gi_cards_number(cards, gi_key("%s_ORDER", name).chars, 0);
    for (int p = 0; p <= order; p++) {
        for (int q = 0; p + q <= order; q++) {
            /* product[k] multiplies u^(n - k) v^k, after n factors. */
            double product[MOST_SIP_ORDER + 1] = { gi_cards_number(
                cards, gi_key("%s_%d_%d", name, p, q).chars, 0) };
            for (int n = 1; n <= p + q; n++)
                for (int k = n; k >= 0; k--)
                    product[k] = product[k] * (n <= p ? map.xx : map.yx) +
                                 (k ? product[k - 1] * (n <= p ? map.xy : map.yy) : 0);
            for (int k = 0; k <= p + q; k++)
                result.terms[p + q - k][k] += product[k];
        }
    }
    return result;
}

/* SIP adds f(u) to the offset u from the reference pixel. With u = M w, that adds M^-1 f(M w) to w.
 */
static bool move_sip(struct gi_text *cards, const char *a, const char *b, struct gi_affine map)
{
    struct gi_card_key a_order = gi_key("%s_ORDER", a), b_order = gi_key("%s_ORDER", b);
    double orders[] = { gi_cards_number(cards->chars, a_order.chars, 0),
                        gi_cards_number(cards->chars, b_order.chars, 0) };
    if (fmin(orders[0], orders[1]) < 0 || fmax(orders[0], orders[1]) > MOST_SIP_ORDER)
        return false;
    int order = (int)fmax(orders[0], orders[1]);
    if (order == 0)
        return true;
    struct polynomial f = substitute(cards->chars, a, map), g = substitute(cards->chars, b, map);
    struct gi_affine back = gi_affine_invert(map);
    gi_cards_remove(cards, gi_key("%s_#_# %s_#_# %s_DMAX %s_DMAX", a, b, a, b).chars);
    gi_cards_set_integer(cards, a_order.chars, order);
    gi_cards_set_integer(cards, b_order.chars, order);
    for (int p = 0; p <= order; p++) {
        for (int q = 0; p + q <= order; q++) {
            if (f.terms[p][q] == 0 && g.terms[p][q] == 0)
                continue;
            gi_cards_set_number(cards, gi_key("%s_%d_%d", a, p, q).chars,
                                back.xx * f.terms[p][q] + back.xy * g.terms[p][q]);
            gi_cards_set_number(cards, gi_key("%s_%d_%d", b, p, q).chars,
                                back.yx * f.terms[p][q] + back.yy * g.terms[p][q]);
        }
    }
    return true;
}

bool gi_wcs_move(struct gi_text *cards, struct gi_affine map)
{
    bool is_whole = !gi_cards_have(cards->chars, "CPDIS#? CQDIS#? D2IMDIS#");
    gi_cards_remove(cards, LOOKUP_KEYS);
    if (gi_affine_is_identity(map) || !has_wcs(cards->chars))
        return is_whole;
    is_whole &= !gi_cards_remove(cards, PLATE_KEYS);
    if (!is_shift(map)) {
        modernise(cards);
        if (!isnormal(map.xx * map.yy - map.xy * map.yx) || !move_sip(cards, "A", "B", map) ||
            !move_sip(cards, "AP", "BP", map))
            return !gi_cards_remove(cards, gi_wcs_keys);
    }
    for (char version[2] = ""; *version <= 'Z'; *version = *version ? *version + 1 : 'A') {
        if (!has_version(cards->chars, version, "CRPIX#") &&
            !has_version(cards->chars, version, "CRVAL#"))
            continue;
        move_reference_pixel(cards, version, map);
        if (!is_shift(map))
            move_scales(cards, version, map);
    }
    return is_whole;
}

void gi_wcs_slice(struct gi_text *cards, int axis, int first, int step)
{
    for (char version[2] = ""; *version <= 'Z' && (first != 0 || step != 1);
         *version = *version ? *version + 1 : 'A') {
        struct gi_card_key pixel = gi_key("CRPIX%d%s", axis, version);
        if (!gi_cards_have(
                cards->chars,
                gi_key("%s CRVAL%d%s CDELT%d%s", pixel.chars, axis, version, axis, version).chars))
            continue;
        gi_cards_set_number(cards, pixel.chars,
                            (gi_cards_number(cards->chars, pixel.chars, 0) - 1 - first) / step + 1);
        bool has_pc = has_version(cards->chars, version, "PC#_#"),
             has_cd = has_version(cards->chars, version, "CD#_#");
        for (int row = 1; row <= MOST_AXES; row++) {
            scale_card(cards, gi_key("CD%d_%d%s", row, axis, version), 0, step);
            scale_card(cards, gi_key("PC%d_%d%s", row, axis, version), has_pc && row == axis, step);
        }
        if (!has_pc)
            scale_card(cards, gi_key("CDELT%d%s", axis, version), !has_cd, step);
    }
}

static bool is_of_further_axis(const char *card, const void *unused)
{
    (void)unused;
    struct gi_card_key key = gi_card_key(card);
    if (!gi_key_matches(key.chars, AXIS_KEYS))
        return false;
    char *end;
    long axis = strtol(key.chars + strcspn(key.chars, "0123456789"), &end, 10);
    if (gi_key_matches(key.chars, "PC00# CD00#"))
        return axis / 1000 > 2 || axis % 1000 > 2;
    return axis > 2 ||
           (gi_key_matches(key.chars, "PC#_#? CD#_#?") && strtol(end + 1, NULL, 10) > 2);
}

bool gi_wcs_drop_further_axes(struct gi_text *cards)
{
    gi_cards_remove(cards, "WCSAXES?");
    return gi_cards_remove_if(cards, is_of_further_axis, NULL);
}

bool gi_bayer_pattern(const char *cards, struct gi_affine map, char pattern[5])
{
    char *stated = gi_cards_text(cards, "BAYERPAT");
    bool is_valid = stated && gi_key_matches(stated, "RGGB BGGR GRBG GBRG");
    /* Only flips, quarter turns and whole shifts keep each pixel's colour. */
    is_valid &= fabs(map.xx) + fabs(map.xy) == 1 && map.xx * map.xy == 0 &&
                fabs(map.yx) + fabs(map.yy) == 1 && map.yx * map.yy == 0 &&
                map.x0 == floor(map.x0) && map.y0 == floor(map.y0);
    for (int site = 0; site < 4 && is_valid; site++) {
        struct gi_point old = gi_affine_apply(map, site % 2 + 0.5, (site >> 1) + 0.5);
        bool odd_x = fmod(floor(old.x + gi_cards_number(cards, "XBAYROFF", 0)), 2) != 0;
        bool odd_y = fmod(floor(old.y + gi_cards_number(cards, "YBAYROFF", 0)), 2) != 0;
        pattern[site] = stated[2 * odd_y + odd_x];
    }
    pattern[is_valid ? 4 : 0] = '\0';
    free(stated);
    return is_valid;
}

/* Two cards that say how large a pixel is across and down. */
static void move_sizes(struct gi_text *cards, const char *x_key, const char *y_key,
                       struct gi_affine map)
{
    double x = gi_cards_number(cards->chars, x_key, 0), y = gi_cards_number(cards->chars, y_key, x);
    const struct {
        const char *key;
        double value;
    } moved[] = { { x_key, hypot(x * map.xx, y * map.yx) },
                  { y_key, hypot(x * map.xy, y * map.yy) } };
    for (size_t i = 0; i < GI_COUNT(moved); i++) {
        double value = moved[i].value;
        if (!gi_cards_find(cards->chars, moved[i].key))
            continue;
        if (!isnormal(value) || (x_key == y_key && moved[0].value != moved[1].value))
            gi_cards_remove(cards, moved[i].key);
        else if (value == floor(value) && value < INT32_MAX)
            gi_cards_set_integer(cards, moved[i].key, (int64_t)value);
        else
            gi_cards_set_number(cards, moved[i].key, value);
    }
}

bool gi_sensor_cards_move(struct gi_text *cards, struct gi_affine map)
{
    static const char *const sizes[][2] = { { "XPIXSZ", "YPIXSZ" },   { "XBINNING", "YBINNING" },
                                            { "SECPIX1", "SECPIX2" }, { "PIXSCAL1", "PIXSCAL2" },
                                            { "PIXSCALE" },           { "SECPIX" } };
    if (gi_affine_is_identity(map))
        return true;
    char pattern[5];
    if (gi_bayer_pattern(cards->chars, map, pattern))
        gi_cards_set_text(cards, "BAYERPAT", pattern);
    else
        gi_cards_remove(cards, "BAYERPAT");
    gi_cards_remove(cards, "XBAYROFF YBAYROFF XORGSUBF YORGSUBF IMAGEW IMAGEH");
    for (size_t i = 0; i < GI_COUNT(sizes) && !is_shift(map); i++)
        move_sizes(cards, sizes[i][0], sizes[i][sizes[i][1] != NULL], map);
    return !gi_cards_remove(cards, "DATASEC TRIMSEC BIASSEC CCDSEC DETSEC AMPSEC LTV# LTM#_#");
}
