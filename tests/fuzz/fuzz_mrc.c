/* Any bytes as an MRC file, plain or gzipped. */
#include "tests/fuzz/image_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    probe_bytes(gi_format_of_path("a.mrc"), data, size, read_last_row);
    return 0;
}
