/* Keeps FITS cards true when the pixels move: the world coordinate system, and the cards that
 * describe the sensor's pixels. */
#ifndef GI_CORE_META_WCS_H
#define GI_CORE_META_WCS_H

#include "core/meta/cards.h"
#include "kernels/affine.h"

/* The keywords of a world coordinate system, as patterns for gi_key_matches. */
extern const char gi_wcs_keys[];

/* Whether there is one that says more than a pixel's size. */
bool gi_has_sky_wcs(const char *cards);

/* Whether neither has such a system, or both spell the same one alike. Either may be NULL. */
bool gi_wcs_agree(const char *a, const char *b);

/* `map` takes the new pixel coordinates to the old ones. Both return false if they had to drop
 * cards. */
bool gi_wcs_move(struct gi_text *cards, struct gi_affine map);
bool gi_sensor_cards_move(struct gi_text *cards, struct gi_affine map);

/* For an axis after the first two, counted from 1, whose new plane i was plane `first + i * step`.
 */
void gi_wcs_slice(struct gi_text *cards, int axis, int first, int step);
/* Leaves only the first two axes. Returns whether there were more. */
bool gi_wcs_drop_further_axes(struct gi_text *cards);

/* The colours of the first two pixels of the first two rows after `map`, such as "RGGB". False if
 * the cards name no mosaic, or if `map` destroys it. */
bool gi_bayer_pattern(const char *cards, struct gi_affine map, char pattern[5]);

#endif
