#include "core/formats/hdf5/session.h"

#include <pthread.h>
#include <stdio.h>

#include "core/base/text.h"

enum { MAX_TEXT_BYTES = 1 << 16, CAUSE_BYTES = 400 };

struct gi_hdf5_api gi_h5;

static struct gi_library library = GI_LIBRARY(GI_SONAME_hdf5, GI_HDF5_SYMBOLS, gi_h5);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hid_t *kept;
static size_t kept_count, kept_capacity;

static const struct {
    H5Z_filter_t id;
    enum gi_filter_kind kind;
} filters[] = {
    { H5Z_FILTER_DEFLATE, GI_FILTER_ZLIB },
    { H5Z_FILTER_SHUFFLE, GI_FILTER_SHUFFLE },
    { H5Z_FILTER_FLETCHER32, GI_FILTER_FLETCHER32 },
    { H5Z_FILTER_SZIP, GI_FILTER_SZIP },
    { 32000, GI_FILTER_LZF },
    { 32001, GI_FILTER_BLOSC },
    { 32004, GI_FILTER_LZ4_BLOCKS },
    { 32008, GI_FILTER_BITSHUFFLE },
    { GI_H5_FILTER_ZSTD, GI_FILTER_ZSTD },
};

bool gi_h5_filter(H5Z_filter_t id, size_t count, const unsigned *values, struct gi_filter *filter)
{
    for (size_t i = 0; i < GI_COUNT(filters); i++)
        if (filters[i].id == id) {
            *filter = (struct gi_filter){ .kind = filters[i].kind };
            for (size_t at = 0; at < GI_MIN(count, GI_COUNT(filter->values)); at++)
                filter->values[at] = values[at];
            return true;
        }
    return false;
}

/* Stands in for a plug-in when the library decodes. It does not tell how large the result is. */
static size_t run_filter(H5Z_filter_t id, unsigned flags, size_t count, const unsigned *values,
                         size_t bytes, size_t *capacity, void **data)
{
    struct gi_filter filter;
    if (!(flags & H5Z_FLAG_REVERSE) || !gi_h5_filter(id, count, values, &filter))
        return 0;
    for (size_t room = 4 * bytes + (1 << 20); room / 4 < GI_MAX_CHUNK_BYTES; room *= 4) {
        struct gi_bytes out = { gi_h5.H5allocate_memory(room, false),
                                GI_MIN(room, GI_MAX_CHUNK_BYTES) };
        bool ok = out.data && gi_filter_undo(&filter, (struct gi_bytes){ *data, bytes }, &out);
        gi_h5.H5free_memory(ok ? *data : out.data);
        if (ok) {
            *data = out.data;
            *capacity = room;
            return out.count;
        }
    }
    return 0;
}

#define PLUG_IN(id, name)                                                                         \
    static size_t filter_##id(unsigned flags, size_t count, const unsigned *values, size_t bytes, \
                              size_t *capacity, void **data)                                      \
    {                                                                                             \
        return run_filter(id, flags, count, values, bytes, capacity, data);                       \
    }                                                                                             \
    static const H5Z_class2_t class_##id = { H5Z_CLASS_T_VERS, id, 1, 1, name, NULL, NULL,        \
                                             filter_##id }

PLUG_IN(32000, "lzf");
PLUG_IN(32001, "blosc");
PLUG_IN(32004, "lz4");
PLUG_IN(32008, "bitshuffle");
PLUG_IN(32015, "zstd");

static void start_library(void)
{
    static const H5Z_class2_t *const classes[] = { &class_32000, &class_32001, &class_32004,
                                                   &class_32008, &class_32015 };
    gi_h5.H5dont_atexit(); /* its handler crashes on a file that could not be closed */
    gi_h5.H5open();
    gi_h5.H5PLset_loading_state(0);
    for (size_t i = 0; i < GI_COUNT(classes); i++)
        gi_h5.H5Zregister(classes[i]);
}

bool gi_h5_begin(const char *path, struct gi_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!gi_library_load(&library, path, err))
        return false;
    pthread_mutex_lock(&lock);
    pthread_once(&once, start_library);
    gi_h5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* a setting of each thread */
    return true;
}

void gi_h5_end(void)
{
    gi_h5_release(0);
    gi_h5.H5Eclear2(H5E_DEFAULT); /* a thread that ends would leak its last error's texts */
    pthread_mutex_unlock(&lock);
}

hid_t gi_h5_keep(hid_t id)
{
    if (kept_count == kept_capacity)
        (void)GI_APPEND(kept, kept_capacity);
    if (id >= 0)
        kept[kept_count++] = id;
    return id;
}

size_t gi_h5_mark(void)
{
    return kept_count;
}

void gi_h5_release(size_t mark)
{
    while (kept_count > mark)
        gi_h5.H5Idec_ref(kept[--kept_count]);
}

/* The innermost error comes first. Of a failed system call, only the system's words are kept. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *cause)
{
    static const char marker[] = "error message = '";
    const char *system = error->desc ? strstr(error->desc, marker) : NULL;
    if (system)
        snprintf(cause, CAUSE_BYTES, "%s%.*s",
                 strstr(error->desc, "lock") ? "another program has locked it: " : "",
                 (int)strcspn(system + strlen(marker), "'"), system + strlen(marker));
    else if (depth == 0 && error->desc)
        snprintf(cause, CAUSE_BYTES, "%s", error->desc);
    return system != NULL;
}

bool gi_h5_fail(const char *name, const char *action, struct gi_error *err)
{
    char cause[CAUSE_BYTES] = "the file is damaged";
    gi_h5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, cause);
    if (strstr(cause, "truncated file"))
        return gi_fail_cut_short(err, name);
    return gi_fail(err, GI_BAD_FILE, "%s: %s: %s", name, action, cause);
}

bool gi_h5_lacks_chunk(void)
{
    char cause[CAUSE_BYTES] = "";
    gi_h5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, cause);
    return strstr(cause, "not allocated") != NULL;
}

hid_t gi_h5_open_dataset(const char *path, const char *dataset, const char *label,
                         struct gi_error *err)
{
    hid_t access = gi_h5_keep(gi_h5.H5Pcreate(*gi_h5.H5P_CLS_FILE_ACCESS_ID_g));
    gi_h5.H5Pset_file_locking(access, true, true); /* where the file system has locks */
    hid_t file = gi_h5_keep(gi_h5.H5Fopen(path, 0, access));
    hid_t id = file < 0 ? file : gi_h5.H5Oopen(file, dataset, H5P_DEFAULT);
    if (id < 0)
        (void)gi_h5_fail(file < 0 ? path : label, "cannot open", err);
    return id;
}

hid_t gi_h5_type(enum gi_sample_type type)
{
    const hid_t *const native[GI_SAMPLE_TYPES] = {
        [GI_FLOAT16] = gi_h5.H5T_NATIVE_FLOAT_g,  [GI_FLOAT32] = gi_h5.H5T_NATIVE_FLOAT_g,
        [GI_FLOAT64] = gi_h5.H5T_NATIVE_DOUBLE_g, [GI_UINT8] = gi_h5.H5T_NATIVE_UINT8_g,
        [GI_INT8] = gi_h5.H5T_NATIVE_INT8_g,      [GI_UINT16] = gi_h5.H5T_NATIVE_UINT16_g,
        [GI_INT16] = gi_h5.H5T_NATIVE_INT16_g,    [GI_UINT32] = gi_h5.H5T_NATIVE_UINT32_g,
        [GI_INT32] = gi_h5.H5T_NATIVE_INT32_g,    [GI_UINT64] = gi_h5.H5T_NATIVE_UINT64_g,
        [GI_INT64] = gi_h5.H5T_NATIVE_INT64_g,
    };
    hid_t id = gi_h5_keep(gi_h5.H5Tcopy(*native[type]));
    if (type == GI_FLOAT16) {
        gi_h5.H5Tset_fields(id, 15, 10, 5, 0, 10);
        gi_h5.H5Tset_size(id, 2);
        gi_h5.H5Tset_ebias(id, 15);
    }
    return id;
}

/* With the fewest digits that give the same float32, so that 0.1 stays 0.1. */
static char *float_text(float value)
{
    char text[32];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, (double)value);
        if (strtof(text, NULL) == value)
            break;
    }
    return gi_copy(text);
}

static char *item_text(const char *item, H5T_class_t class, size_t size, bool is_variable)
{
    double number;
    int64_t whole;
    char *text;
    if (class == H5T_INTEGER)
        return gi_sprintf("%jd", (intmax_t) * (int64_t *)memcpy(&whole, item, sizeof whole));
    if (class == H5T_FLOAT) {
        memcpy(&number, item, sizeof number);
        return size <= sizeof(float) ? float_text((float)number)
                                     : gi_copy(gi_number_label(number).chars);
    }
    if (!is_variable) {
        size = strnlen(item, size);
        while (size > 0 && item[size - 1] == ' ')
            size--;
        return gi_copy_part(item, size);
    }
    memcpy(&text, item, sizeof text);
    char *copy = gi_copy(text ? text : "");
    gi_h5.H5free_memory(text);
    return copy;
}

char **gi_h5_texts(hid_t id, size_t most, size_t *count)
{
    bool is_attribute = gi_h5.H5Iget_type(id) == H5I_ATTR;
    hid_t type = gi_h5_keep((is_attribute ? gi_h5.H5Aget_type : gi_h5.H5Dget_type)(id));
    hssize_t points = gi_h5.H5Sget_simple_extent_npoints(
        gi_h5_keep((is_attribute ? gi_h5.H5Aget_space : gi_h5.H5Dget_space)(id)));
    H5T_class_t class = gi_h5.H5Tget_class(type);
    size_t size = gi_h5.H5Tget_size(type), step = class == H5T_STRING ? size : sizeof(double);
    bool is_variable = gi_h5.H5Tis_variable_str(type) > 0;
    *count = 0;
    if (points < 1 || (size_t)points > most || size > MAX_TEXT_BYTES ||
        (class != H5T_STRING && class != H5T_INTEGER && class != H5T_FLOAT))
        return NULL;
    if (class != H5T_STRING)
        type = gi_h5_type(class == H5T_FLOAT ? GI_FLOAT64 : GI_INT64);
    char *items = gi_alloc((size_t)points, step), **texts = NULL;
    if ((is_attribute ? gi_h5.H5Aread(id, type, items)
                      : gi_h5.H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items)) >= 0)
        for (size_t i = 0; i < (size_t)points; i++)
            *GI_APPEND(texts, *count) = item_text(items + i * step, class, size, is_variable);
    free(items);
    return texts;
}

void gi_h5_free_texts(char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

char **gi_h5_attribute_texts(hid_t object, const char *name, size_t most, size_t *count)
{
    hid_t attribute = gi_h5_keep(gi_h5.H5Aopen(object, name, H5P_DEFAULT));
    *count = 0;
    return attribute < 0 ? NULL : gi_h5_texts(attribute, most, count);
}

char *gi_h5_attribute_text(hid_t object, const char *name)
{
    size_t count;
    char **texts = gi_h5_attribute_texts(object, name, 1, &count), *text = texts ? *texts : NULL;
    free(texts);
    return text;
}
