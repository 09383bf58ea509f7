/* Registration by translation: which peak of the correlation to trust, if any.
 *
 * The thresholds part related from unrelated pairs of photographs, star fields, beads and moving
 * cells, as tests/test_register_methods.py and bench/register_accuracy.py make them. */
#include <math.h>

#include "kernels/register/correlator.h"
#include "kernels/register/motion.h"

/* Clipping keeps a few bright things, which may move by themselves, from deciding the shift. */
#define SEARCH_CLIP 3.0
/* Of a score, over what noise reaches: the least, one that is enough in frames that are mostly
 * noise, and one that is enough in any. */
#define LEAST_MARGIN 1.5
#define MARGIN_IF_NOISY 3.0
#define SAFE_MARGIN 6.0
/* Of the peak's score: a rival that makes it ambiguous, that leaves it clear, and none at all. */
#define CLOSE_RIVAL 0.85
#define DISTANT_RIVAL 0.5
#define NO_RIVAL 0.12
/* Of the power, shared by the frames. */
#define HALF 0.5
#define MOST 0.8
#define NEARLY_ALL 0.93
#define LEAST_ROUNDNESS 0.5 /* of a periodic pattern's peak; that of stripes is made by noise */

#define NO_CORRELATION "it does not correlate with its reference"
#define BEYOND_MAX_SHIFT "it matches its reference best beyond max_shift"
#define AMBIGUOUS "it matches its reference at several shifts; max_shift may rule some out"

static bool is_too_small(struct gi_shape shape)
{
    return GI_MIN(shape.width, shape.height) < GI_LEAST_CORRELATED_SIDE;
}

static void prepare(const void *args, const struct gi_frame_shapes *shapes,
                    struct gi_scratch *scratch, void *work)
{
    (void)args;
    struct gi_shape shape = shapes->in[0];
    if (!is_too_small(shape))
        gi_correlator_prepare(scratch, (struct gi_size){ shape.width, shape.height }, work);
}

static int frames_with_outliers(const struct gi_frame_call *call)
{
    const struct gi_correlator *correlator = call->work;
    return correlator->magnitudes[0].has_outliers + correlator->magnitudes[1].has_outliers;
}

/* NULL if the peak stands above the others. */
static const char *doubt_of_rivals(struct gi_peak peak)
{
    if (peak.score < CLOSE_RIVAL * peak.best_anywhere)
        return BEYOND_MAX_SHIFT;
    return peak.rival < CLOSE_RIVAL * peak.score ? NULL : AMBIGUOUS;
}

/* NULL if it also stands above the noise. */
static const char *doubt_of(struct gi_peak peak)
{
    double least = peak.noise + LEAST_MARGIN;
    if (peak.best_anywhere < least)
        return NO_CORRELATION;
    if (peak.score >= least && peak.ridge >= CLOSE_RIVAL * peak.score)
        return "its detail runs one way, which leaves the shift along it open";
    return peak.score < least ? BEYOND_MAX_SHIFT : doubt_of_rivals(peak);
}

static struct gi_motion motion_of(struct gi_refined refined, struct gi_peak peak)
{
    return (struct gi_motion){ gi_affine_shift(refined.shift.x, refined.shift.y), peak.score,
                               refined.is_found ? NULL : NO_CORRELATION };
}

/* The frames then share little, and what would contradict the shift may lie outside the overlap. */
static bool is_far(const struct gi_frame_call *call, struct gi_point shift)
{
    struct gi_shape shape = call->shapes.in[0];
    return fabs(shift.x) > shape.width / 4.0 || fabs(shift.y) > shape.height / 4.0;
}

/* Edges and blobs of unrelated scenes line up better than noise would. And the search is cyclic, so
 * a shift of over half the frame gives a high peak in the wrong place. So the overlap itself must
 * confirm a peak: by a high score, or by a modest one that explains much of the frames. */
static bool is_confirmed(const struct gi_frame_call *call, struct gi_peak peak,
                         struct gi_agreement agreement)
{
    bool is_noisy = agreement.of_all < (1 - MOST) * agreement.of_signal;
    double margin = is_noisy ? MARGIN_IF_NOISY : SAFE_MARGIN;
    if (agreement.of_signal >= HALF)
        margin = LEAST_MARGIN;
    if (is_far(call, peak.shift))
        margin = SAFE_MARGIN;
    return GI_MIN(peak.score, agreement.score) >= peak.noise + margin;
}

/* Clipping costs precision, so it is used only against bright things that the frames do not share.
 */
static struct gi_motion refine_trusted(struct gi_frame_call *call, struct gi_peak peak)
{
    struct gi_refined refined = gi_correlator_refine(call, GI_NO_CLIP, peak.shift);
    if (frames_with_outliers(call) > 0 &&
        !(refined.is_found && refined.agreement.of_signal >= NEARLY_ALL))
        refined = gi_correlator_refine(call, GI_OUTLIER_CLIP, peak.shift);
    refined.is_found = refined.is_found && is_confirmed(call, peak, refined.agreement);
    return motion_of(refined, peak);
}

/* Any two bright spots match, however high the score. So the shift must explain nearly all of the
 * frames, and of their fainter things too, unless each has only the one spot. */
static struct gi_motion refine_sparse(struct gi_frame_call *call, struct gi_peak peak)
{
    if (is_far(call, peak.shift))
        return gi_no_match(peak.score, "it has too few spots to vouch for so large a shift");
    struct gi_refined refined = gi_correlator_refine(call, GI_NO_CLIP, peak.shift);
    refined.is_found =
        refined.is_found && refined.agreement.of_signal >= NEARLY_ALL &&
        (peak.rival < NO_RIVAL * peak.score ||
         gi_correlator_refine(call, GI_OUTLIER_CLIP, peak.shift).agreement.of_signal >= NEARLY_ALL);
    return motion_of(refined, peak);
}

/* The repeats of a periodic pattern fill the map, so no peak of it has a high score. If `max_shift`
 * leaves only one, that is trusted as long as the frames agree there. */
static bool refine_periodic(struct gi_frame_call *call, struct gi_peak peak, double max_shift,
                            struct gi_motion *motion)
{
    struct gi_shape shape = call->shapes.in[0];
    if (max_shift > GI_MIN(shape.width, shape.height) / 8.0 || doubt_of_rivals(peak))
        return false;
    struct gi_refined refined = gi_correlator_refine(call, GI_NO_CLIP, peak.shift);
    *motion = motion_of(refined, peak);
    return refined.is_found && refined.agreement.of_all >= MOST &&
           refined.agreement.score >= peak.noise + SAFE_MARGIN &&
           refined.roundness >= LEAST_ROUNDNESS;
}

static struct gi_motion match(struct gi_frame_call *call, double max_shift)
{
    bool is_sparse = frames_with_outliers(call) == 2;
    struct gi_peak clipped = gi_correlator_search(call, SEARCH_CLIP, max_shift);
    const char *doubt = doubt_of(clipped);
    if (!doubt &&
        (!is_sparse || GI_MAX(clipped.rival, clipped.ridge) < DISTANT_RIVAL * clipped.score))
        return refine_trusted(call, clipped);

    /* The bright things may be all there is, as with beads on a dark field. */
    struct gi_peak whole = gi_correlator_search(call, GI_NO_CLIP, max_shift);
    if (!doubt_of(whole))
        return is_sparse ? refine_sparse(call, whole) : refine_trusted(call, whole);
    if (!doubt)
        return refine_sparse(call, clipped);
    struct gi_motion motion;
    return refine_periodic(call, whole, max_shift, &motion) ? motion
                                                            : gi_no_match(clipped.score, doubt);
}

static struct gi_motion measure(struct gi_frame_call *call, const struct gi_image *reference,
                                const struct gi_image *frame, double max_shift)
{
    if (is_too_small(call->shapes.in[0]))
        return gi_no_match(0, "it is under 16 pixels wide or high");
    if (!gi_correlator_begin(call, reference, frame))
        return gi_no_match(0, "it or its reference has no detail");
    struct gi_motion motion = match(call, max_shift);
    if (!motion.failure && GI_MAX(fabs(motion.map.x0), fabs(motion.map.y0)) > max_shift)
        motion.failure = BEYOND_MAX_SHIFT;
    return motion;
}

const struct gi_register_method gi_by_translation = {
    .cost = 8,
    .work_size = sizeof(struct gi_correlator),
    .prepare = prepare,
    .measure = measure,
};
