#include "core/meta/scanimage.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/hash.h"

/* The value of the first of these settings that the text has, or NULL. A setting's name varies
 * with ScanImage's version, and its prefix even more, so that is ignored. */
#define FIND(text, ...) find_any(text, (const char *const[]){ __VA_ARGS__, NULL })

static const char *find_any(const char *text, const char *const *names)
{
    for (; *names; names++) {
        for (const char *at = text; (at = strstr(at, *names)); at++) {
            const char *after = at + strlen(*names);
            after += strspn(after, " ");
            if ((at == text || strchr(".\r\n", at[-1])) && *after == '=')
                return after + 1 + strspn(after + 1, " ");
        }
    }
    return NULL;
}

/* 0 if it is absent, Inf or no count. */
static int count_of(const char *value)
{
    double number = value ? strtod(value, NULL) : 0;
    return number >= 1 && number <= 1e9 ? (int)number : 0;
}

static bool is_true(const char *value)
{
    return value && (strncmp(value, "true", 4) == 0 || count_of(value) == 1);
}

static int count_channels(const char *text)
{
    const char *list = FIND(text, "channelSave", "channelsSave");
    if (!list)
        return count_of(FIND(text, "numberOfChannelsSave"));
    int count = 0;
    for (size_t digits; *list && !strchr("\r\n", *list) && count < INT16_MAX;
         list += GI_MAX(digits, 1)) {
        digits = strspn(list, "0123456789");
        count += digits > 0;
    }
    return count;
}

/* Frames that are averaged before they are saved count as one. */
static int count_averaged(const char *text)
{
    int count = count_of(FIND(text, "logAverageFactor", "acqNumAveragedFrames"));
    return GI_MAX(count, 1);
}

struct stack {
    int slices;  /* with the frames that a fast stack takes while its focus flies back */
    int repeats; /* frames of each slice, before the next */
};

/* One slice if there is no stack, or its order is not plain. */
static struct stack read_stack(const char *text)
{
    const struct stack none = { 1, 1 };
    const char *enabled = FIND(text, "hStackManager.enable");
    int slices =
        count_of(FIND(text, "actualNumSlices", "numSlices", "stackNumSlices", "numberOfZSlices"));
    int frames = count_of(FIND(text, "framesPerSlice", "acqNumFrames", "numberOfFrames"));
    if (slices < 2 || (enabled && !is_true(enabled)))
        return none;
    if (is_true(FIND(text, "hFastZ.enable", "fastZEnable"))) {
        int volume = count_of(FIND(text, "numFramesPerVolumeWithFlyback", "numFramesPerVolume"));
        int flyback = count_of(FIND(text, "numDiscardFlybackFrames", "fastZNumDiscardFrames"));
        bool repeats = enabled && frames > 1; /* older versions ignore that count here */
        return repeats ? none : (struct stack){ GI_MAX(volume, slices + flyback), 1 };
    }
    int averaged = is_true(FIND(text, "acq.averaging")) ? frames : count_averaged(text);
    return frames > 0 && frames % averaged == 0 ? (struct stack){ slices, frames / averaged }
                                                : none;
}

static uint64_t hash_value(uint64_t hash, const char *value)
{
    for (; value && *value && !strchr("\r\n", *value); value++)
        hash = gi_hash_number(hash, (unsigned char)*value);
    return hash;
}

void gi_scanimage_parse(const char *text, int page_count, struct gi_plane_map *map)
{
    int channels = count_channels(text);
    if (channels == 0)
        return;
    struct stack stack = read_stack(text);
    struct gi_hyperstack image = { .dialect = GI_SCANIMAGE };

    /* A long acquisition is cut into files, which go on counting its frames. */
    int64_t first = 0;
    if (count_of(FIND(text, "logFramesPerFile", "loggingFramesPerFile")) > 0) {
        int frame = count_of(FIND(text, "frameNumberAcquisition"));
        const char *epoch = FIND(text, "epoch");
        if (frame > 0 && epoch) {
            first = (int64_t)((frame - 1) / count_averaged(text)) * channels;
            image.set = hash_value(hash_value(0, epoch), FIND(text, "acquisitionNumbers"));
        } else {
            stack = (struct stack){ 1, 1 };
        }
    }
    double volume = (double)channels * stack.slices * stack.repeats;
    double volumes = fmax(ceil((double)(first + page_count) / volume), image.set ? 2 : 1);
    if (volume * volumes > INT_MAX)
        return;
    struct gi_page_order order = { 0 };
    gi_page_order_add(&order, 'C', channels);
    gi_page_order_add(&order, 'T', stack.repeats);
    gi_page_order_add(&order, 'Z', stack.slices);
    gi_page_order_add(&order, stack.repeats > 1 ? 'V' : 'T', (int)volumes);
    const char *step = FIND(text, "actualStackZStepSize", "stackZStepSize", "zStepSize");
    if (step && stack.slices > 1)
        image.z_spacing = gi_quantity_of(fabs(strtod(step, NULL)), "\u00b5m");
    if (order.rank > 0)
        gi_plane_map_add_pages(map, image, &order, (int)first, page_count);
}
