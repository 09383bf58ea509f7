/* Any bytes as a stored chunk of HDF5 or Zarr. The first six give the filter and its settings. */
#include <stdlib.h>

#include "core/codec/filters.h"

enum { SETTINGS_BYTES = 6, CAPACITY = 4096 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < SETTINGS_BYTES)
        return 0;
    struct gi_filter filter = { data[0] % (GI_FILTER_CRC32C + 1),
                                { data[1], data[2], data[3], data[4], data[5] } };
    struct gi_bytes in = { (uint8_t *)data + SETTINGS_BYTES, size - SETTINGS_BYTES };
    struct gi_bytes out = { malloc(CAPACITY), CAPACITY };
    struct gi_error err;
    if (gi_filter_prepare(filter.kind, "chunk", &err) && gi_filter_undo(&filter, in, &out) &&
        out.count > CAPACITY)
        abort();
    free(out.data);
    return 0;
}
