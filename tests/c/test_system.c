#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/fs/folders.h"

static void put(const char *folder, const char *name, const char *text)
{
    char *path = gi_sprintf("%s/%s", folder, name);
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    fputs(text, stream);
    fclose(stream);
    free(path);
}

static void the_lower_of_a_cgroups_limits_counts(void **state)
{
    (void)state;
    char *folder = gi_sprintf("%s/gpuimg-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(folder));
    put(folder, "memory.current", "300\n");
    put(folder, "memory.stat", "anon 200\nactive_file 40\ninactive_file 60\n");
    put(folder, "memory.max", "max\n");
    put(folder, "memory.high", "max\n");
    assert_int_equal(gi_cgroup_memory(folder, true), UINT64_MAX);
    put(folder, "memory.high", "1000\n");
    assert_int_equal(gi_cgroup_memory(folder, true), 800);
    put(folder, "memory.max", "700\n");
    assert_int_equal(gi_cgroup_memory(folder, true), 500);
    gi_remove_tree(folder);
    free(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_lower_of_a_cgroups_limits_counts) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
