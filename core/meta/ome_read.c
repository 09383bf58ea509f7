#include "core/base/memory.h"
#include "core/meta/ome.h"
#include "core/meta/xml.h"

/* How sure it is that a TiffData element means this file. */
enum claim { SOLE_FILE, SAME_NAME, SAME_UUID, NO_FILE_NAMED };

/* A TiffData element: planes in consecutive directories. */
struct run {
    int image, directory, count;
    struct gi_axes first;
    enum claim claim;
};

struct parsing {
    struct gi_ome *ome;
    const char *file_name;
    int directory_count;
    char *uuid, *first_file; /* this file's; the first that any run names */
    bool several_files, in_pixels, in_run, seen_channel, damaged;
    struct run *runs;
    size_t run_count;
};

bool gi_is_ome(const char *text)
{
    return text[strspn(text, " \t\r\n\xef\xbb\xbf")] == '<' &&
           (strstr(text, "<OME") || strstr(text, ":OME"));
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
    parsing->seen_channel = false;
}

/* SizeC also counts the samples that share a page, such as red, green and blue. */
static void open_channel(struct parsing *parsing, const char **attributes)
{
    int *channels = &parsing->ome->images[parsing->ome->image_count - 1].hyperstack.lengths.channel;
    int samples = gi_xml_count(attributes, "SamplesPerPixel", 1);
    if (!parsing->seen_channel && samples > 1 && *channels % samples == 0)
        *channels /= samples;
    parsing->seen_channel = true;
}

static void open_run(struct parsing *parsing, const char **attributes)
{
    int usual_count = gi_xml_attribute(attributes, "IFD", NULL) ? 1 : parsing->directory_count;
    *GI_APPEND(parsing->runs, parsing->run_count) = (struct run){
        .image = parsing->ome->image_count - 1,
        .directory = gi_xml_count(attributes, "IFD", 0),
        .count = gi_xml_count(attributes, "PlaneCount",
                              gi_xml_count(attributes, "NumPlanes", usual_count)),
        .first = { gi_xml_count(attributes, "FirstC", 0), gi_xml_count(attributes, "FirstZ", 0),
                   gi_xml_count(attributes, "FirstT", 0) },
        .claim = NO_FILE_NAMED,
    };
    parsing->in_run = true;
}

static void open_uuid(struct parsing *parsing, const char **attributes)
{
    const char *name = gi_xml_attribute(attributes, "FileName", "");
    if (!parsing->first_file)
        parsing->first_file = gi_copy(name);
    parsing->several_files |= strcmp(name, parsing->first_file) != 0;
    parsing->runs[parsing->run_count - 1].claim =
        strcmp(name, parsing->file_name) == 0 ? SAME_NAME : SOLE_FILE;
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    if (!parsing->uuid)
        parsing->uuid = gi_copy(gi_xml_attribute(attributes, "UUID", ""));
    else if (strcmp(name, "Pixels") == 0)
        open_pixels(parsing, attributes);
    else if (parsing->in_pixels && strcmp(name, "Channel") == 0)
        open_channel(parsing, attributes);
    else if (parsing->in_pixels && strcmp(name, "TiffData") == 0)
        open_run(parsing, attributes);
    else if (parsing->in_run && strcmp(name, "UUID") == 0)
        open_uuid(parsing, attributes);
}

static void on_close(void *context, const char *name, const char *content)
{
    struct parsing *parsing = context;
    if (strcmp(name, "Pixels") == 0)
        parsing->in_pixels = false;
    else if (strcmp(name, "TiffData") == 0)
        parsing->in_run = false;
    else if (parsing->in_run && strcmp(name, "UUID") == 0 && *parsing->uuid &&
             strstr(content, parsing->uuid))
        parsing->runs[parsing->run_count - 1].claim = SAME_UUID;
}

static bool place_run(const struct parsing *parsing, struct run run)
{
    const struct gi_hyperstack *hyperstack = &parsing->ome->images[run.image].hyperstack;
    for (const char *letter = hyperstack->order; *letter; letter++) {
        struct gi_axes lengths = hyperstack->lengths;
        int first = *gi_axis(&run.first, *letter);
        if (first < 0 || first >= *gi_axis(&lengths, *letter))
            return false;
    }
    if (run.directory < 0 || run.count < 0)
        return false;
    int first = gi_hyperstack_plane(hyperstack, run.first);
    int room = GI_MIN(parsing->directory_count - run.directory,
                      gi_hyperstack_plane_count(hyperstack) - first);
    for (int i = 0; i < GI_MIN(run.count, room); i++) {
        struct gi_ome_plane *plane = &parsing->ome->planes[run.directory + i];
        if (plane->image >= 0)
            return false;
        *plane = (struct gi_ome_plane){ run.image, gi_hyperstack_place(hyperstack, first + i) };
    }
    return true;
}

/* Files get renamed, so the UUID counts first, then the name, then being the only file. */
static bool place_runs(const struct parsing *parsing)
{
    enum claim best = parsing->several_files ? SAME_NAME : SOLE_FILE;
    for (size_t i = 0; i < parsing->run_count; i++)
        if (parsing->runs[i].claim != NO_FILE_NAMED)
            best = GI_MAX(best, parsing->runs[i].claim);
    for (size_t i = 0; i < parsing->run_count; i++)
        if (parsing->runs[i].claim >= best && !place_run(parsing, parsing->runs[i]))
            return false;
    return true;
}

bool gi_ome_parse(const char *text, const char *file_name, int directory_count, struct gi_ome *ome)
{
    *ome = (struct gi_ome){ .planes = GI_NEW(struct gi_ome_plane, (size_t)directory_count) };
    for (int i = 0; i < directory_count; i++)
        ome->planes[i].image = -1;
    struct parsing parsing = { ome, file_name, .directory_count = directory_count };
    bool ok = gi_xml_walk(text, (struct gi_xml_visitor){ &parsing, on_open, on_close }) &&
              !parsing.damaged && place_runs(&parsing);
    free(parsing.uuid);
    free(parsing.first_file);
    free(parsing.runs);
    return ok;
}

void gi_ome_free(struct gi_ome *ome)
{
    free(ome->images);
    free(ome->planes);
}
