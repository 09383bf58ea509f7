#include "kernels/objects/survey.h"

void gi_survey_reference(const struct gi_call *call)
{
    const struct gi_survey_args *args = call->args;
    struct gi_survey *survey = (struct gi_survey *)call->counts;
    GI_EACH_ROW (y, call) {
        const float *pixels = gi_plane_row(&call->in[0], y);
        for (int x = 0; x < call->out.width; x++) {
            if (!(pixels[x] >= args->low && pixels[x] <= args->high))
                continue;
            gi_survey_include(survey, pixels[x]);
            if (gi_is_whole(pixels[x]))
                survey->counts[gi_whole_bin(pixels[x])]++;
            else
                survey->has_fractions = 1;
        }
    }
}

GI_OBJECTS_KERNEL(gi_survey);
