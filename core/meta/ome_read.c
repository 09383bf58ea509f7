#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/meta/ome.h"
#include "core/meta/xml.h"

#define BLANKS " \t\r\n"

/* A TiffData element: planes in consecutive directories. */
struct gi_ome_run {
    int image, directory, count;
    struct gi_axes first;
};

/* A run names its file by UUID and by name, and so has a claim for each. They are sorted by `key`,
 * which is the hash of one of those, or a constant below. */
struct gi_ome_claim {
    uint64_t key;
    size_t run;
};

enum { NO_FILE_NAMED, ANY_FILE_NAMED };

struct parsing {
    struct gi_ome *ome;
    uint64_t run_name, run_uuid; /* of the current run's file, or 0 */
    uint64_t first_name;         /* that any run gives */
    uint64_t *files;             /* of the current image's runs */
    size_t file_count;
    struct gi_text channel_names;
    bool seen_root, in_pixels, in_run, damaged;
};

bool gi_is_ome(const char *text)
{
    return text[strspn(text, " \t\r\n\xef\xbb\xbf")] == '<' &&
           (strstr(text, "<OME") || strstr(text, ":OME"));
}

/* 0 if it is blank. */
static uint64_t hash_uuid(const char *text)
{
    text += strspn(text, BLANKS);
    char *uuid = gi_copy_part(text, strcspn(text, BLANKS));
    uint64_t hash = *uuid ? gi_hash_string(0, uuid) : 0;
    free(uuid);
    return hash;
}

static uint64_t hash_name(const char *name)
{
    return gi_hash_string(1, name);
}

static struct gi_hyperstack *last_image(const struct parsing *parsing)
{
    return &parsing->ome->images[parsing->ome->image_count - 1].hyperstack;
}

static struct gi_quantity quantity_of(const char **attributes, const char *name,
                                      const char *unit_name, const char *default_unit)
{
    return gi_quantity_of(strtod(gi_xml_attribute(attributes, name, "0"), NULL),
                          gi_xml_attribute(attributes, unit_name, default_unit));
}

static void open_pixels(struct parsing *parsing, const char **attributes)
{
    static const char micrometre[] = "\u00b5m";
    struct gi_ome_image *image = GI_APPEND(parsing->ome->images, parsing->ome->image_count);
    image->size = (struct gi_size){ gi_xml_count(attributes, "SizeX", -1),
                                    gi_xml_count(attributes, "SizeY", -1) };
    struct gi_hyperstack *hyperstack = &image->hyperstack;
    *hyperstack = (struct gi_hyperstack){
        .dialect = GI_OME,
        .lengths = { gi_xml_count(attributes, "SizeC", 1), gi_xml_count(attributes, "SizeZ", 1),
                     gi_xml_count(attributes, "SizeT", 1) },
        .pixel_width = quantity_of(attributes, "PhysicalSizeX", "PhysicalSizeXUnit", micrometre),
        .pixel_height = quantity_of(attributes, "PhysicalSizeY", "PhysicalSizeYUnit", micrometre),
        .z_spacing = quantity_of(attributes, "PhysicalSizeZ", "PhysicalSizeZUnit", micrometre),
        .interval = quantity_of(attributes, "TimeIncrement", "TimeIncrementUnit", "s"),
    };
    const char *order = gi_xml_attribute(attributes, "DimensionOrder", "");
    bool is_order = strlen(order) == 5 && strncmp(order, "XY", 2) == 0 && strchr(order, 'C') &&
                    strchr(order, 'Z') && strchr(order, 'T');
    if (is_order)
        memcpy(hyperstack->order, order + 2, 3);
    parsing->damaged |= !is_order || hyperstack->lengths.channel < 1 || hyperstack->lengths.z < 1 ||
                        hyperstack->lengths.t < 1 || gi_hyperstack_plane_count(hyperstack) == 0;
    parsing->in_pixels = true;
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* An image in several files is known by its number and by those files. */
static void close_pixels(struct parsing *parsing)
{
    uint64_t *files = parsing->files, set = (uint64_t)parsing->ome->image_count;
    size_t count = parsing->file_count;
    if (count > 1)
        qsort(files, count, sizeof *files, compare_numbers);
    for (size_t i = 0; i < count; i++)
        set = gi_hash_number(set, files[i]);
    last_image(parsing)->set = count > 1 && files[0] != files[count - 1] ? set : 0;
    char *names = gi_text_take(&parsing->channel_names);
    if (names[strspn(names, "\n")])
        last_image(parsing)->channel_names = names;
    else
        free(names);
    parsing->file_count = 0;
    parsing->in_pixels = parsing->in_run = false;
}

/* SizeC also counts the samples that share a page, such as red, green and blue. */
static void open_channel(struct parsing *parsing, const char **attributes)
{
    int *channels = &last_image(parsing)->lengths.channel;
    int samples = gi_xml_count(attributes, "SamplesPerPixel", 1);
    if (parsing->channel_names.length == 0 && samples > 1 && *channels % samples == 0)
        *channels /= samples;
    gi_text_add_printable(&parsing->channel_names, gi_xml_attribute(attributes, "Name", ""));
    gi_text_add_string(&parsing->channel_names, "\n");
}

static void open_run(struct parsing *parsing, const char **attributes)
{
    struct gi_ome *ome = parsing->ome;
    int usual_count = gi_xml_attribute(attributes, "IFD", NULL) ? 1 : INT32_MAX;
    *GI_APPEND(ome->runs, ome->run_count) = (struct gi_ome_run){
        .image = ome->image_count - 1,
        .directory = gi_xml_count(attributes, "IFD", 0),
        .count = gi_xml_count(attributes, "PlaneCount",
                              gi_xml_count(attributes, "NumPlanes", usual_count)),
        .first = { gi_xml_count(attributes, "FirstC", 0), gi_xml_count(attributes, "FirstZ", 0),
                   gi_xml_count(attributes, "FirstT", 0) },
    };
    parsing->run_name = parsing->run_uuid = 0;
    parsing->in_run = true;
}

static void claim_run(struct gi_ome *ome, uint64_t key)
{
    *GI_APPEND(ome->claims, ome->claim_count) = (struct gi_ome_claim){ key, ome->run_count - 1 };
}

static void close_run(struct parsing *parsing)
{
    struct gi_ome *ome = parsing->ome;
    claim_run(ome, parsing->run_name ? ANY_FILE_NAMED : NO_FILE_NAMED);
    if (parsing->run_name)
        claim_run(ome, parsing->run_name);
    if (parsing->run_uuid)
        claim_run(ome, parsing->run_uuid);
    *GI_APPEND(parsing->files, parsing->file_count) = parsing->run_uuid   ? parsing->run_uuid
                                                      : parsing->run_name ? parsing->run_name
                                                                          : ome->uuid;
    parsing->in_run = false;
}

static void open_uuid(struct parsing *parsing, const char **attributes)
{
    const char *name = gi_xml_attribute(attributes, "FileName", "");
    parsing->run_name = hash_name(name);
    if (!parsing->first_name)
        parsing->first_name = parsing->run_name;
    parsing->ome->has_several_files |= parsing->run_name != parsing->first_name;
    last_image(parsing)->spans_folders |= strchr(name, '/') != NULL;
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    struct gi_ome *ome = parsing->ome;
    if (!parsing->seen_root)
        ome->uuid = hash_uuid(gi_xml_attribute(attributes, "UUID", ""));
    else if (strcmp(name, "BinaryOnly") == 0 && !ome->metadata_file)
        ome->metadata_file = gi_copy(gi_xml_attribute(attributes, "MetadataFile", ""));
    else if (strcmp(name, "Pixels") == 0 && !parsing->in_pixels)
        open_pixels(parsing, attributes);
    else if (parsing->in_pixels && strcmp(name, "Channel") == 0)
        open_channel(parsing, attributes);
    else if (parsing->in_pixels && strcmp(name, "TiffData") == 0)
        open_run(parsing, attributes);
    else if (parsing->in_run && strcmp(name, "UUID") == 0)
        open_uuid(parsing, attributes);
    parsing->seen_root = true;
}

static void on_close(void *context, const char *name, const char *content)
{
    struct parsing *parsing = context;
    if (parsing->in_pixels && strcmp(name, "Pixels") == 0)
        close_pixels(parsing);
    else if (parsing->in_run && strcmp(name, "TiffData") == 0)
        close_run(parsing);
    else if (parsing->in_run && strcmp(name, "UUID") == 0)
        parsing->run_uuid = hash_uuid(content);
}

bool gi_ome_parse(const char *text, struct gi_ome *ome)
{
    *ome = (struct gi_ome){ 0 };
    struct parsing parsing = { .ome = ome };
    bool ok = gi_xml_walk(text, (struct gi_xml_visitor){ &parsing, on_open, on_close }) &&
              !parsing.damaged;
    if (ome->claim_count > 1) /* a claim starts with its key */
        qsort(ome->claims, ome->claim_count, sizeof *ome->claims, compare_numbers);
    free(parsing.files);
    free(parsing.channel_names.chars);
    return ok;
}

void gi_ome_free(struct gi_ome *ome)
{
    for (int i = 0; i < ome->image_count; i++)
        free(ome->images[i].hyperstack.channel_names);
    free(ome->images);
    free(ome->metadata_file);
    free(ome->runs);
    free(ome->claims);
}

static bool place_run(const struct gi_ome *ome, struct gi_ome_run run, int directory_count,
                      struct gi_plane_place *places)
{
    const struct gi_hyperstack *hyperstack = &ome->images[run.image].hyperstack;
    for (const char *letter = hyperstack->order; *letter; letter++) {
        struct gi_axes lengths = hyperstack->lengths;
        int first = *gi_axis(&run.first, *letter);
        if (first < 0 || first >= *gi_axis(&lengths, *letter))
            return false;
    }
    if (run.directory < 0 || run.count < 0)
        return false;
    int first = gi_hyperstack_plane(hyperstack, run.first);
    int room =
        GI_MIN(directory_count - run.directory, gi_hyperstack_plane_count(hyperstack) - first);
    for (int i = 0; i < GI_MIN(run.count, room); i++) {
        struct gi_plane_place *place = &places[run.directory + i];
        if (place->image >= 0)
            return false;
        *place = (struct gi_plane_place){ run.image, gi_hyperstack_place(hyperstack, first + i) };
    }
    return true;
}

/* The first claim that has this key, or NULL. */
static const struct gi_ome_claim *find_claims(const struct gi_ome *ome, uint64_t key)
{
    const struct gi_ome_claim *claim =
        ome->claims ? bsearch(&key, ome->claims, ome->claim_count, sizeof *claim, compare_numbers)
                    : NULL;
    while (claim && claim > ome->claims && claim[-1].key == key)
        claim--;
    return claim;
}

static bool place_claims(const struct gi_ome *ome, const struct gi_ome_claim *first,
                         int directory_count, struct gi_plane_place *places)
{
    for (const struct gi_ome_claim *claim = first;
         claim && claim < ome->claims + ome->claim_count && claim->key == first->key; claim++)
        if (!place_run(ome, ome->runs[claim->run], directory_count, places))
            return false;
    return true;
}

/* Files get renamed, so the UUID counts first, then the name, then being the only file. */
struct gi_plane_place *gi_ome_place(const struct gi_ome *ome, struct gi_ome_file file)
{
    const struct gi_ome_claim *named = file.uuid ? find_claims(ome, file.uuid) : NULL;
    if (!named)
        named = find_claims(ome, hash_name(file.name));
    if (!named && file.holds_description && !ome->has_several_files)
        named = find_claims(ome, ANY_FILE_NAMED);
    const struct gi_ome_claim *unnamed =
        file.holds_description ? find_claims(ome, NO_FILE_NAMED) : NULL;

    struct gi_plane_place *places = GI_NEW(struct gi_plane_place, (size_t)file.directory_count);
    for (int i = 0; i < file.directory_count; i++)
        places[i].image = -1;
    if (place_claims(ome, named, file.directory_count, places) &&
        place_claims(ome, unnamed, file.directory_count, places))
        return places;
    free(places);
    return NULL;
}
