/* Headers are read here rather than by cfitsio, which takes 6 ms to load, and which inflates a
 * gzipped file whole for each thread. */
#include "core/formats/fits/probe.h"

#include <math.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/codec/stored_samples.h"
#include "core/formats/kept.h"
#include "core/formats/registry.h"

enum {
    MOST_AXES = 16,
    MOST_HEADER_BYTES = 1000 * GI_FITS_BLOCK_BYTES,
    MOST_HDUS = 100000,
    MOST_TILED_FRAMES = 1 << 20,
    /* cfitsio holds a tile as stored, as integers and as floats, and keeps one row of tiles. */
    TILE_COPIES = 4,
};

static const char table_keys[] = "TFIELDS TTYPE# TFORM# TUNIT# THEAP ZIMAGE ZCMPTYPE ZBITPIX "
                                 "ZNAXIS ZNAXIS# ZTILE# ZNAME# ZVAL# ZMASKCMP ZSIMPLE "
                                 "ZTENSION ZEXTEND ZBLOCKED ZPCOUNT ZGCOUNT ZHECKSUM ZDATASUM "
                                 "ZQUANTIZ ZDITHER0 ZBLANK ZSCALE ZZERO";
static const char storage_keys[] =
    "SIMPLE XTENSION BITPIX NAXIS NAXIS# EXTEND PCOUNT GCOUNT GROUPS BLOCKED NEXTEND INHERIT "
    "CHECKSUM DATASUM BSCALE BZERO BLANK";

struct hdu {
    int number;
    struct gi_text cards;
    uint64_t data_at, data_bytes;
    bool is_tiled;
    /* Of the image, also if it lies in tiles. */
    int bitpix, axis_count;
    double lengths[MOST_AXES], frames; /* `frames` is 0 if the HDU holds no image */
};

static bool fail_damaged(const struct gi_image_file *file, const struct hdu *hdu, const char *key,
                         struct gi_error *err)
{
    return gi_fail(err, GI_BAD_FILE, "%s: damaged FITS: HDU %d has no valid %s", file->path,
                   hdu->number, key);
}

static bool read_cards(struct gi_raw_reader *reader, uint64_t at, struct hdu *hdu,
                       struct gi_error *err)
{
    char block[GI_FITS_BLOCK_BYTES];
    for (hdu->data_at = at; hdu->data_at - at < MOST_HEADER_BYTES;) {
        if (!gi_raw_read_bytes(reader, block, sizeof block, hdu->data_at, err))
            return false;
        hdu->data_at += sizeof block;
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = block[i] >= ' ' && block[i] <= '~' ? block[i] : ' ';
        for (const char *card = block; card < block + sizeof block; card += GI_CARD_BYTES) {
            if (strncmp(card, "END     ", 8) == 0)
                return true;
            gi_text_add(&hdu->cards, card, GI_CARD_BYTES);
        }
    }
    return fail_damaged(reader->file, hdu, "END within 36,000 cards", err);
}

static bool read_count(const struct gi_image_file *file, const struct hdu *hdu,
                       struct gi_card_key key, double absent, double most, double *count,
                       struct gi_error *err)
{
    *count = gi_cards_number(hdu->cards.chars, key.chars, absent);
    return (*count >= 0 && *count <= most && *count == floor(*count)) ||
           fail_damaged(file, hdu, key.chars, err);
}

/* `prefix` is Z for the image within a table of tiles. */
static bool read_axes(const struct gi_image_file *file, struct hdu *hdu, const char *prefix,
                      struct gi_error *err)
{
    struct gi_card_key key = gi_key("%sBITPIX", prefix);
    double bitpix = gi_cards_number(hdu->cards.chars, key.chars, 0), count;
    if (bitpix != 8 && bitpix != 16 && fabs(bitpix) != 32 && fabs(bitpix) != 64)
        return fail_damaged(file, hdu, key.chars, err);
    if (!read_count(file, hdu, gi_key("%sNAXIS", prefix), -1, MOST_AXES, &count, err))
        return false;
    hdu->bitpix = (int)bitpix;
    hdu->axis_count = (int)count;
    for (int i = 0; i < hdu->axis_count; i++)
        if (!read_count(file, hdu, gi_key("%sNAXIS%d", prefix, i + 1), -1, 0x1p53, &hdu->lengths[i],
                        err))
            return false;
    return true;
}

static double product_from(const struct hdu *hdu, int first)
{
    double product = 1;
    for (int i = first; i < hdu->axis_count; i++)
        product *= hdu->lengths[i];
    return product;
}

static bool read_hdu(struct gi_raw_reader *reader, uint64_t at, struct hdu *hdu,
                     struct gi_error *err)
{
    const struct gi_image_file *file = reader->file;
    double parameters, groups;
    if (!read_cards(reader, at, hdu, err) || !read_axes(file, hdu, "", err) ||
        !read_count(file, hdu, gi_key("PCOUNT"), 0, 0x1p53, &parameters, err) ||
        !read_count(file, hdu, gi_key("GCOUNT"), 1, 0x1p53, &groups, err))
        return false;
    const char *cards = hdu->cards.chars;
    bool has_groups = hdu->number == 0 && hdu->axis_count > 0 && hdu->lengths[0] == 0 &&
                      gi_cards_say(cards, "GROUPS", "T");
    double samples = hdu->axis_count ? product_from(hdu, has_groups) : 0;
    double bytes = (hdu->number > 0 || has_groups ? groups * (parameters + samples) : samples) *
                   abs(hdu->bitpix) / 8;
    if (bytes > (double)(((const struct gi_raw_file *)file->driver)->size - hdu->data_at))
        return gi_fail(err, GI_BAD_FILE,
                       "%s: the file is cut short: HDU %d claims more data than it holds",
                       file->path, hdu->number);
    hdu->data_bytes = (uint64_t)bytes;
    hdu->is_tiled =
        gi_cards_say(cards, "XTENSION", "BINTABLE") && gi_cards_say(cards, "ZIMAGE", "T");
    if (hdu->is_tiled && !read_axes(file, hdu, "Z", err))
        return false;
    bool is_image = hdu->number == 0 || hdu->is_tiled || gi_cards_say(cards, "XTENSION", "IMAGE");
    hdu->frames =
        is_image && hdu->axis_count >= 2 && product_from(hdu, 0) > 0 ? product_from(hdu, 2) : 0;
    return true;
}

/* An HDU goes by its number, its EXTNAME, or that and its EXTVER, as in SCI,2. */
static bool list_and_match(struct gi_image_file *file, const struct hdu *hdu)
{
    char *name = gi_cards_text(hdu->cards.chars, "EXTNAME"),
         *number = gi_sprintf("%d", hdu->number);
    const char *known = name ? name : hdu->number == 0 ? "PRIMARY" : NULL;
    char *versioned =
        known ? gi_sprintf("%s,%g", known, gi_cards_number(hdu->cards.chars, "EXTVER", 1)) : NULL;
    *GI_APPEND(file->datasets, file->dataset_count) =
        known ? gi_sprintf("%s (%s)", number, known) : gi_copy(number);
    bool matches = !file->dataset || strcmp(file->dataset, number) == 0 ||
                   (known && (strcasecmp(file->dataset, known) == 0 ||
                              strcasecmp(file->dataset, versioned) == 0));
    free(versioned);
    free(number);
    free(name);
    return matches;
}

/* Anything after the last HDU is ignored, unless it is the start of one. */
static bool find_next(struct gi_raw_reader *reader, uint64_t at, bool *is_there,
                      struct gi_error *err)
{
    uint64_t size = ((const struct gi_raw_file *)reader->file->driver)->size;
    char word[8];
    size_t bytes = at < size ? GI_MIN(size - at, sizeof word) : 0;
    if (bytes > 0 && !gi_raw_read_bytes(reader, word, bytes, at, err))
        return false;
    *is_there = bytes > 0 && memcmp(word, at ? "XTENSION" : "SIMPLE  ", bytes) == 0;
    return at > 0 || *is_there ||
           gi_fail(err, GI_BAD_FILE, "%s: not a FITS file", reader->file->path);
}

/* `primary` gets the cards of a first HDU without data, which speak for the whole file. */
static bool choose_hdu(struct gi_raw_reader *reader, struct gi_image_file *file, struct hdu *chosen,
                       struct gi_text *primary, struct gi_error *err)
{
    int matches = 0;
    uint64_t at = 0;
    for (int number = 0;; number++) {
        struct hdu hdu = { .number = number };
        bool is_there;
        if (!find_next(reader, at, &is_there, err))
            return false;
        if (!is_there)
            return matches == 1 || gi_choose_dataset(file, err);
        bool ok = number < MOST_HDUS ? read_hdu(reader, at, &hdu, err)
                                     : gi_fail(err, GI_BAD_FILE, "%s: it has more than %d HDUs",
                                               file->path, MOST_HDUS);
        at = hdu.data_at + GI_ROUND_UP(hdu.data_bytes, GI_FITS_BLOCK_BYTES);
        if (ok && hdu.frames > 0 && list_and_match(file, &hdu) && matches++ == 0)
            *chosen = hdu;
        else if (ok && number == 0 && hdu.data_bytes == 0)
            *primary = hdu.cards;
        else
            free(hdu.cards.chars);
        if (!ok)
            return false;
    }
}

/* A BZERO that only moves the range gives the type of that range, and any other gives a scale. */
static bool describe_samples(struct gi_image_file *file, const struct hdu *hdu,
                             struct gi_page *page, struct gi_error *err)
{
    const char *cards = hdu->cards.chars;
    double factor = gi_cards_number(cards, "BSCALE", gi_cards_find(cards, "BSCALE") ? NAN : 1);
    double offset = gi_cards_number(cards, "BZERO", gi_cards_find(cards, "BZERO") ? NAN : 0);
    if (isnan(factor) || isnan(offset))
        return fail_damaged(file, hdu, isnan(factor) ? "BSCALE" : "BZERO", err);
    bool flips_sign = false;
    for (enum gi_sample_type type = 0; type < GI_SAMPLE_TYPES && !flips_sign; type++) {
        struct gi_fits_type stored = gi_fits_type(type);
        if (stored.bitpix != hdu->bitpix)
            continue;
        flips_sign = stored.bzero && factor == 1 && offset == strtod(stored.bzero, NULL);
        if (flips_sign || !stored.bzero)
            page->type = type;
    }
    ((struct gi_raw_file *)file->driver)->flips_sign = flips_sign;
    if (!flips_sign)
        gi_page_set_scale(file, page, gi_scale_of(factor, offset), GI_SCALE_ALWAYS);
    double blank = gi_cards_number(cards, "BLANK",
                                   hdu->is_tiled ? gi_cards_number(cards, "ZBLANK", NAN) : NAN);
    page->has_nodata = hdu->bitpix > 0 && !isnan(blank);
    page->nodata = page->has_nodata ? blank + (flips_sign ? offset : 0) : 0;
    return true;
}

static bool has_column(const char *cards, const char *name)
{
    for (int i = 1; i <= fmin(gi_cards_number(cards, "TFIELDS", 0), 999); i++)
        if (gi_cards_say(cards, gi_key("TTYPE%d", i).chars, name))
            return true;
    return false;
}

static bool add_tiled_pages(struct gi_image_file *file, const struct hdu *hdu, struct gi_page page,
                            struct gi_error *err)
{
    static const char *const codecs[][2] = {
        { "RICE_1", "rice" },    { "RICE_ONE", "rice" }, { "GZIP_1", "gzip" },
        { "GZIP_2", "gzip" },    { "PLIO_1", "plio" },   { "HCOMPRESS_1", "hcompress" },
        { "NOCOMPRESS", "none" }
    };
    struct gi_fits_file *fits = file->driver;
    const char *cards = hdu->cards.chars;
    for (size_t i = 0; i < GI_COUNT(codecs); i++)
        page.codec = gi_cards_say(cards, "ZCMPTYPE", codecs[i][0]) ? codecs[i][1] : page.codec;
    if (!page.codec)
        return fail_damaged(file, hdu, "ZCMPTYPE", err);
    double tile[MOST_AXES] = { 0 }, tile_count = 1, row_of_tiles = hdu->lengths[0];
    fits->tiles.tile_pixels = 1;
    for (int i = 0; i < hdu->axis_count; i++) {
        struct gi_card_key key = gi_key("ZTILE%d", i + 1);
        if (!read_count(file, hdu, key, i ? 1 : hdu->lengths[0], INT32_MAX, &tile[i], err) ||
            (tile[i] == 0 && !fail_damaged(file, hdu, key.chars, err)))
            return false;
        fits->tiles.tile_pixels *= fmin(tile[i], hdu->lengths[i]);
        tile_count *= ceil(hdu->lengths[i] / tile[i]);
        row_of_tiles *= i ? tile[i] : fmax(tile[0] / hdu->lengths[0], 1);
    }
    /* No codec makes more than this of a byte, short of tiles that are all one value. */
    const double best_ratio = 1 << 16;
    if (tile_count != gi_cards_number(cards, "NAXIS2", 0) ||
        product_from(hdu, 0) > best_ratio * (double)hdu->data_bytes ||
        hdu->frames > MOST_TILED_FRAMES)
        return gi_fail_too_few_bytes(err, file->path);
    fits->tiles.at = hdu->data_at;
    fits->tiles.bytes = hdu->data_bytes;
    if (!gi_tile_table_describe(cards, &fits->tiles))
        return fail_damaged(file, hdu, "table of tiles", err);
    fits->is_tiled = page.compressed = true;
    fits->is_quantised =
        hdu->bitpix < 0 && (has_column(cards, "ZSCALE") || gi_cards_find(cards, "ZSCALE"));
    page.bits = (uint8_t)abs(hdu->bitpix);
    page.block_rows = (int)fmin(tile[1], page.shape.height);
    page.reader_bytes = (uint64_t)fmin(TILE_COPIES * sizeof(double) * row_of_tiles, 0x1p50) +
                        (fits->raw.index ? fits->raw.size : 0);
    for (; page.address < (uint64_t)hdu->frames; page.address++)
        *GI_APPEND(file->pages, file->page_count) = page;
    return true;
}

static bool is_overridden(const char *card, const void *cards)
{
    return gi_cards_find(cards, gi_card_key(card).chars) != NULL;
}

/* Leaves the cards that say something of the picture, rather than of how it is stored. */
static void keep_cards(struct gi_image_file *file, struct hdu *hdu, struct gi_text *primary)
{
    if (primary->chars && !gi_cards_say(hdu->cards.chars, "INHERIT", "F")) {
        gi_cards_remove_if(primary, is_overridden, hdu->cards.chars);
        gi_text_add(&hdu->cards, primary->chars, primary->length);
    }
    if (hdu->is_tiled)
        gi_cards_remove(&hdu->cards, table_keys);
    if (gi_cards_say(hdu->cards.chars, "EXTNAME", "COMPRESSED_IMAGE"))
        gi_cards_remove(&hdu->cards, "EXTNAME");
    gi_cards_remove(&hdu->cards, storage_keys);
    /* The writer needs to know which axis each of the others was. */
    for (int i = 2; i < hdu->axis_count; i++)
        gi_cards_set_integer(&hdu->cards, gi_key("NAXIS%d", i + 1).chars, (int64_t)hdu->lengths[i]);
    const char *cards = gi_image_file_keep(file, hdu->cards.chars, hdu->cards.length + 1);
    for (int i = 0; i < file->page_count; i++)
        file->pages[i].cards = cards;
}

/* A step along an axis whose unit is a length or, if `is_time`, the second. */
static struct gi_quantity step_along(const char *cards, int axis, bool is_time)
{
    char *unit = gi_cards_text(cards, gi_key("CUNIT%d", axis).chars);
    struct gi_quantity step = gi_quantity_of(
        fabs(gi_cards_number(cards, gi_key("CDELT%d", axis).chars, 0)), unit ? unit : "");
    bool is_valid = is_time ? strcmp(step.unit, "s") == 0 : gi_quantity_metres(&step) != 0;
    free(unit);
    return is_valid && !gi_cards_have(cards, "PC#_# CD#_#") ? step : (struct gi_quantity){ 0 };
}

/* An axis is what its FRAMEAXn card says. Otherwise the first long one is z, and the next t. */
static void find_axes(struct gi_image_file *file, const struct hdu *hdu)
{
    const char *cards = hdu->cards.chars;
    struct gi_hyperstack hyperstack = { .lengths = { 1, 1, 1 },
                                        .pixel_width = step_along(cards, 1, false),
                                        .pixel_height = step_along(cards, 2, false) };
    int used = 0;
    for (int i = 2; i < hdu->axis_count; i++) {
        if (hdu->lengths[i] == 1)
            continue;
        struct gi_card_key key = gi_key("FRAMEAX%d", i + 1);
        char letter = strchr(hyperstack.order, 'Z') ? 'T' : 'Z';
        for (const char *const *name = (const char *const[]){ "Channel", "Z", "T", NULL }; *name;
             name++)
            letter = gi_cards_say(cards, key.chars, *name) ? **name : letter;
        if (strchr(hyperstack.order, letter) || gi_cards_say(cards, key.chars, "frame"))
            return;
        hyperstack.order[used++] = letter;
        *gi_axis(&hyperstack.lengths, letter) = (int)hdu->lengths[i];
        if (letter != 'C' && gi_cards_find(cards, key.chars))
            *(letter == 'Z' ? &hyperstack.z_spacing : &hyperstack.interval) =
                step_along(cards, i + 1, letter == 'T');
    }
    for (const char *letter = "CZT"; *letter; letter++)
        if (!strchr(hyperstack.order, *letter))
            hyperstack.order[used++] = *letter;
    if (file->page_count > 1 || hyperstack.pixel_width.value != 0)
        gi_raw_set_hyperstack(file, hyperstack);
}

static bool add_pages(struct gi_image_file *file, struct hdu *hdu, struct gi_error *err)
{
    struct gi_page page = { 0 };
    ((struct gi_fits_file *)file->driver)->hdu = hdu->number;
    file->byte_swapped = GI_LITTLE_ENDIAN;
    return gi_accept_shape(file->path, (uint32_t)fmin(hdu->lengths[0], UINT32_MAX),
                           (uint32_t)fmin(hdu->lengths[1], UINT32_MAX), 1, &page.shape, err) &&
           describe_samples(file, hdu, &page, err) &&
           (hdu->is_tiled ? add_tiled_pages(file, hdu, page, err)
                          : gi_raw_add_pages(file, page, hdu->data_at, (uint64_t)hdu->frames, err));
}

bool gi_fits_probe(int fd, struct gi_image_file *file, struct gi_error *err)
{
    if (!gi_raw_probe(fd, file, sizeof(struct gi_fits_file), err))
        return false;
    struct gi_raw_reader *reader = gi_raw_open(fd, file);
    struct hdu hdu = { 0 };
    struct gi_text primary = { 0 };
    bool ok = choose_hdu(reader, file, &hdu, &primary, err) && add_pages(file, &hdu, err);
    if (ok) {
        keep_cards(file, &hdu, &primary);
        find_axes(file, &hdu);
    }
    free(primary.chars);
    free(hdu.cards.chars);
    gi_raw_close(reader);
    return ok;
}

bool gi_fits_read_field(const struct gi_image_file *file, const char *name, char **texts,
                        struct gi_error *err)
{
    (void)err;
    char *text = gi_cards_text(file->pages->cards, name);
    double number = gi_cards_number(file->pages->cards, name, NAN);
    /* 30, 30.0 and 3.0D1 are one exposure, but 007 keeps its spelling for paths. */
    bool is_respelt = text && !isnan(number) && text[strspn(text, "0123456789")];
    for (int i = 0; text && *text && i < file->page_count; i++)
        texts[i] = gi_copy(is_respelt ? gi_number_label(number).chars : text);
    free(text);
    return true;
}
