#include "core/formats/hdf5/header.h"

#include <strings.h>

#include "core/formats/array/axes.h"
#include "core/formats/array/meaning.h"
#include "core/fs/paths.h"

/* The attribute lists a name for each axis, or has them in one text such as "t:y:x". */
static bool name_axes(hid_t object, const char *attribute, size_t rank, struct gi_array_axis *axes)
{
    size_t text_count, count = 0;
    char **texts = gi_h5_attribute_texts(object, attribute, rank, &text_count);
    char letters[GI_MAX_RANK];
    for (size_t i = 0; i < text_count; i++)
        for (char *rest = texts[i]; rest; count++) {
            const char *name = strsep(&rest, ":,");
            if (count < rank)
                letters[count] = gi_axis_letter(name + strspn(name, " "));
        }
    for (size_t i = 0; i < rank && count == rank; i++)
        axes[i].letter = letters[i];
    gi_h5_free_texts(texts, text_count);
    return count == rank;
}

/* The group's `axes` are those of its signal alone. */
static bool name_axes_by_group(const struct gi_hdf5_part *part, struct gi_array_axis *axes)
{
    struct gi_error unused;
    char *name = gi_path_folder(part->dataset);
    hid_t group = gi_h5_keep(gi_h5_open_dataset(part->path, name, part->label, &unused));
    char *signal = gi_h5_attribute_text(group, "signal");
    bool is_named = signal && strcmp(signal, gi_path_name(part->dataset)) == 0 &&
                    name_axes(group, "axes", (size_t)part->array.rank, axes);
    free(signal);
    free(name);
    return is_named;
}

/* The names are HDF5's own labels, or else the `axes` of NeXus and Data Exchange. The scales are
 * the element_size_um of Fiji and ilastik, which ends with z, y and x. */
void gi_hdf5_apply_axes(struct gi_image_file *file, hid_t dataset, const struct gi_hdf5_part *part)
{
    size_t rank = (size_t)part->array.rank, size_count;
    struct gi_array_axis axes[GI_MAX_RANK] = { 0 };
    bool is_named = name_axes(dataset, "DIMENSION_LABELS", rank, axes) ||
                    name_axes(dataset, "axes", rank, axes) || name_axes_by_group(part, axes);
    char **sizes = gi_h5_attribute_texts(dataset, "element_size_um", 3, &size_count);
    if (!is_named && rank == 3 && size_count == 3)
        axes->letter = 'Z';
    for (size_t i = 0; i < rank; i++) {
        size_t back = rank - i;
        axes[i].length = part->array.shape[i];
        if (size_count >= GI_MAX(back, 2) && (back < 3 || axes[i].letter == 'Z'))
            axes[i].step = gi_quantity_of(strtod(sizes[size_count - back], NULL), "\u00b5m");
    }
    gi_array_apply_axes(file, axes, part->array.rank);
    gi_h5_free_texts(sizes, size_count);
}

static double attribute_number(void *dataset, const char *name)
{
    char *text = gi_h5_attribute_text(*(hid_t *)dataset, name), *end = NULL;
    double number = text ? strtod(text, &end) : NAN;
    bool is_number = text && end != text;
    free(text);
    return is_number ? number : NAN;
}

void gi_hdf5_apply_meaning(struct gi_image_file *file, hid_t dataset)
{
    gi_array_apply_meaning(file, attribute_number, &dataset);
}

struct lookup {
    const char *path; /* without leading slashes */
    hid_t dataset;
};

static herr_t open_if_alike(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    (void)link;
    struct lookup *lookup = context;
    if (strcasecmp(name, lookup->path) == 0)
        lookup->dataset = gi_h5.H5Dopen2(root, name, H5P_DEFAULT);
    return lookup->dataset >= 0;
}

/* The exact spelling wins over another letter case. Negative if there is no such dataset. */
static hid_t open_in_any_case(hid_t root, const char *path)
{
    struct lookup lookup = { path + strspn(path, "/"), gi_h5.H5Dopen2(root, path, H5P_DEFAULT) };
    if (lookup.dataset < 0)
        gi_h5.H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, open_if_alike, &lookup);
    return gi_h5_keep(lookup.dataset);
}

/* A name that does not start with a slash is looked for beside the image first. */
static hid_t open_field(hid_t root, const char *image, const char *name)
{
    char *group = gi_path_folder(image), *beside = gi_sprintf("%s/%s", group, name);
    hid_t dataset = *name == '/' ? -1 : open_in_any_case(root, beside);
    free(group);
    free(beside);
    return dataset >= 0 ? dataset : open_in_any_case(root, name);
}

static bool read_values(const struct gi_image_file *file, hid_t dataset, const char *name,
                        char **texts, struct gi_error *err)
{
    size_t count, pages = (size_t)file->page_count;
    char **values = gi_h5_texts(dataset, pages, &count);
    bool fits = count == 1 || count == pages;
    for (size_t i = 0; i < pages && fits; i++)
        texts[i] = gi_copy(values[count == 1 ? 0 : i]);
    gi_h5_free_texts(values, count);
    return fits || gi_fail(err, GI_BAD_FILE,
                           "%s: to be a field, %s needs one number or text, or one for each of the "
                           "%zu frames",
                           file->path, name, pages);
}

bool gi_hdf5_read_field(const struct gi_image_file *file, const char *name, char **texts,
                        struct gi_error *err)
{
    if (!gi_h5_begin(file->path, err))
        return false;
    const struct gi_hdf5_image *image = file->driver;
    hid_t root = gi_h5_keep(gi_h5_open_dataset(file->path, "/", file->path, err));
    hid_t dataset = root < 0 ? -1 : open_field(root, image->parts[0]->dataset, name);
    bool ok = root >= 0 && (dataset < 0 || read_values(file, dataset, name, texts, err));
    gi_h5_end();
    return ok;
}
