/* Access to libhdf5, which is loaded on first use. It serves one thread at a time, so every call
 * lies within a session, which holds a global lock. */
#ifndef GI_CORE_FORMATS_HDF5_SESSION_H
#define GI_CORE_FORMATS_HDF5_SESSION_H

#include <hdf5.h>

#include "core/codec/library.h"
#include "core/formats/array/array.h"

/* clang-format off */
#define GI_HDF5_SYMBOLS(X) \
    X(H5open) X(H5dont_atexit) X(H5allocate_memory) X(H5free_memory) X(H5Eset_auto2) X(H5Ewalk2) \
    X(H5Eclear2) \
    X(H5PLset_loading_state) X(H5Zregister) X(H5Idec_ref) X(H5Iget_type) X(H5Fopen) X(H5Fcreate) \
    X(H5Fclose) X(H5Fget_name) X(H5Fget_create_plist) X(H5Iget_file_id) X(H5Oopen) X(H5Gcreate2) \
    X(H5Gget_objinfo) X(H5Lvisit) X(H5Lexists) X(H5Aopen) X(H5Acreate2) X(H5Aread) X(H5Awrite) \
    X(H5Aget_type) X(H5Aget_space) X(H5Dopen2) X(H5Dcreate2) X(H5Dread) X(H5Dread_chunk) \
    X(H5Dwrite_chunk) X(H5Dget_type) X(H5Dget_space) X(H5Dget_create_plist) X(H5Dget_offset) \
    X(H5Dget_storage_size) X(H5Dget_chunk_storage_size) X(H5Dget_chunk_info_by_coord) \
    X(H5Screate_simple) X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_dims) \
    X(H5Sget_simple_extent_npoints) X(H5Sselect_hyperslab) X(H5Sget_select_type) \
    X(H5Sget_select_npoints) X(H5Dget_num_chunks) X(H5Pfill_value_defined) \
    X(H5Sget_select_bounds) X(H5Sis_regular_hyperslab) X(H5Sget_regular_hyperslab) X(H5Tcopy) \
    X(H5Tget_class) X(H5Tget_super) X(H5Tget_size) X(H5Tset_size) X(H5Tget_sign) X(H5Tget_order) \
    X(H5Tget_precision) X(H5Tget_ebias) X(H5Tset_ebias) X(H5Tset_fields) X(H5Tis_variable_str) \
    X(H5Pcreate) X(H5Pset_file_locking) X(H5Pset_libver_bounds) X(H5Pset_alignment) \
    X(H5Pset_obj_track_times) X(H5Pset_chunk) X(H5Pset_filter) X(H5Pset_alloc_time) \
    X(H5Pset_fill_time) X(H5Pget_userblock) X(H5Pget_layout) X(H5Pget_chunk) \
    X(H5Pget_chunk_opts) X(H5Pget_nfilters) X(H5Pget_filter2) X(H5Pget_fill_value) \
    X(H5Pget_external_count) X(H5Pget_virtual_count) X(H5Pget_virtual_filename) \
    X(H5Pget_virtual_dsetname) X(H5Pget_virtual_vspace) X(H5Pget_virtual_srcspace) \
    X(H5P_CLS_FILE_ACCESS_ID_g) X(H5P_CLS_FILE_CREATE_ID_g) X(H5P_CLS_GROUP_CREATE_ID_g) \
    X(H5P_CLS_DATASET_CREATE_ID_g) X(H5T_C_S1_g) X(H5T_NATIVE_FLOAT_g) X(H5T_NATIVE_DOUBLE_g) \
    X(H5T_NATIVE_INT8_g) X(H5T_NATIVE_UINT8_g) X(H5T_NATIVE_INT16_g) X(H5T_NATIVE_UINT16_g) \
    X(H5T_NATIVE_INT32_g) X(H5T_NATIVE_UINT32_g) X(H5T_NATIVE_INT64_g) X(H5T_NATIVE_UINT64_g)
/* clang-format on */

extern struct gi_hdf5_api {
    GI_HDF5_SYMBOLS(GI_LIBRARY_FIELD)
} gi_h5;

/* `path` names the file that needs the library. A session that has begun needs gi_h5_end. */
bool gi_h5_begin(const char *path, struct gi_error *err);
void gi_h5_end(void);

/* Has the session close an identifier when it ends, and returns it. Takes a negative one too. */
hid_t gi_h5_keep(hid_t id);
/* Closes those that were kept since gi_h5_mark gave `mark`. */
size_t gi_h5_mark(void);
void gi_h5_release(size_t mark);

/* Fails with "NAME: ACTION: " and the cause of the library's last failure. */
bool gi_h5_fail(const char *name, const char *action, struct gi_error *err);

/* Whether the last failure says only that a chunk was never written. */
bool gi_h5_lacks_chunk(void);

/* Negative on failure. The caller closes it. */
hid_t gi_h5_open_dataset(const char *path, const char *dataset, const char *label,
                         struct gi_error *err);

/* The session closes it. */
hid_t gi_h5_type(enum gi_sample_type type);

/* False for a filter that we do not decode ourselves. */
bool gi_h5_filter(H5Z_filter_t id, size_t count, const unsigned *values, struct gi_filter *filter);
enum { GI_H5_FILTER_ZSTD = 32015 };

/* The texts or numbers of a dataset or attribute, each as a text. NULL unless it has 1 to `most` of
 * them. The caller frees them with gi_h5_free_texts. */
char **gi_h5_texts(hid_t id, size_t most, size_t *count);
void gi_h5_free_texts(char **texts, size_t count);
/* The same for an attribute by its name, which may be absent. */
char **gi_h5_attribute_texts(hid_t object, const char *name, size_t most, size_t *count);
/* An attribute's only text, or NULL. The caller frees it. */
char *gi_h5_attribute_text(hid_t object, const char *name);

#endif
