#include "core/formats/hdf5/search.h"

#include "core/formats/registry.h"
#include "core/fs/paths.h"

/* Links give an object several names, and the first stands for it. */
struct objects {
    struct object {
        char *name;
        unsigned long identity[4];
    } * all;
    size_t count;
};

struct search {
    struct objects images, signals;
    char *broken_link; /* the first; one to a signal comes before any other */
    bool signal_is_broken;
};

static void add_object(struct objects *objects, hid_t root, const char *name)
{
    H5G_stat_t status = { 0 };
    gi_h5.H5Gget_objinfo(root, name, true, &status);
    struct object object = {
        NULL, { status.fileno[0], status.fileno[1], status.objno[0], status.objno[1] }
    };
    for (size_t i = 0; i < objects->count; i++)
        if (memcmp(objects->all[i].identity, object.identity, sizeof object.identity) == 0)
            return;
    object.name = gi_sprintf("/%s", name + (*name == '/'));
    *GI_APPEND(objects->all, objects->count) = object;
}

static bool has_attribute(hid_t object, const char *name, const char *value)
{
    char *text = gi_h5_attribute_text(object, name);
    bool has = text && strcmp(text, value) == 0;
    free(text);
    return has;
}

static bool is_image(hid_t object)
{
    if (gi_h5.H5Iget_type(object) != H5I_DATASET)
        return false;
    H5T_class_t class = gi_h5.H5Tget_class(gi_h5_keep(gi_h5.H5Dget_type(object)));
    hid_t space = gi_h5_keep(gi_h5.H5Dget_space(object));
    return (class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM) &&
           gi_h5.H5Sget_simple_extent_ndims(space) >= 2 &&
           gi_h5.H5Sget_simple_extent_npoints(space) > 0;
}

static void note_broken_link(struct search *search, const char *name, bool is_signal)
{
    if (search->broken_link && (search->signal_is_broken || !is_signal))
        return;
    free(search->broken_link);
    search->broken_link = gi_sprintf("/%s", name);
    search->signal_is_broken = is_signal;
}

static void note_named_signal(struct search *search, hid_t root, const char *group,
                              const char *signal)
{
    char *name = gi_sprintf("%s/%s", group, signal);
    hid_t object = gi_h5_keep(gi_h5.H5Oopen(root, name, H5P_DEFAULT));
    if (object < 0 && gi_h5.H5Lexists(root, name, H5P_DEFAULT) > 0)
        note_broken_link(search, name, true);
    else if (is_image(object))
        add_object(&search->signals, root, name);
    free(name);
}

/* NeXus names a group's signal in an attribute. Older files mark the dataset instead. */
static herr_t visit(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    (void)link;
    struct search *search = context;
    size_t mark = gi_h5_mark();
    hid_t object = gi_h5_keep(gi_h5.H5Oopen(root, name, H5P_DEFAULT));
    char *signal = object < 0 ? NULL : gi_h5_attribute_text(object, "signal"),
         *group = gi_path_folder(name);
    if (object < 0) {
        note_broken_link(search, name, false);
    } else if (is_image(object)) {
        add_object(&search->images, root, name);
        if (signal && strcmp(signal, "1") == 0 &&
            has_attribute(gi_h5_keep(gi_h5.H5Oopen(root, group, H5P_DEFAULT)), "NX_class",
                          "NXdata"))
            add_object(&search->signals, root, name);
    } else if (signal && has_attribute(object, "NX_class", "NXdata")) {
        note_named_signal(search, root, name, signal);
    }
    free(signal);
    free(group);
    gi_h5_release(mark);
    return 0;
}

static bool has_link(hid_t root, const char *name)
{
    return gi_h5.H5Lexists(root, name, H5P_DEFAULT) > 0;
}

/* A broken link may have been the image, so then no other is taken for the only one. */
static const char *choose_default(const struct search *search, hid_t root)
{
    if (search->signal_is_broken)
        return search->broken_link;
    if (search->signals.count == 1)
        return search->signals.all->name;
    if (has_link(root, "/exchange") && has_link(root, "/exchange/data"))
        return "/exchange/data";
    if (search->images.count > 1)
        return NULL;
    return search->broken_link    ? search->broken_link
           : search->images.count ? search->images.all->name
                                  : NULL;
}

char *gi_hdf5_choose(struct gi_image_file *file, struct gi_error *err)
{
    hid_t root = gi_h5_keep(gi_h5_open_dataset(file->path, "/", file->path, err));
    if (root < 0)
        return NULL;
    if (file->dataset) {
        hid_t object = gi_h5_keep(gi_h5.H5Oopen(root, file->dataset, H5P_DEFAULT));
        if (object < 0 ? has_link(root, file->dataset) : gi_h5.H5Iget_type(object) == H5I_DATASET)
            return gi_sprintf("/%s", file->dataset + strspn(file->dataset, "/"));
    }
    struct search search = { 0 };
    bool ok = gi_h5.H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, visit, &search) >= 0 ||
              gi_h5_fail(file->path, "cannot list its datasets", err);
    const char *name = ok && !file->dataset ? choose_default(&search, root) : NULL;
    char *chosen = name ? gi_copy(name) : NULL;
    for (size_t i = 0; i < search.images.count; i++)
        *GI_APPEND(file->datasets, file->dataset_count) = search.images.all[i].name;
    for (size_t i = 0; i < search.signals.count; i++)
        free(search.signals.all[i].name);
    free(search.images.all);
    free(search.signals.all);
    free(search.broken_link);
    if (ok && !chosen)
        (void)gi_choose_dataset(file, err);
    return chosen;
}
