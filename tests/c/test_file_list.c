#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/formats/registry.h"
#include "core/fs/file_list.h"

static char *root;

static void make_file(const char *path, const char *content)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *folder = gi_copy_part(path, (size_t)(slash - path));
        mkdir(folder, 0700);
        free(folder);
    }
    FILE *stream = fopen(path, "w");
    assert_non_null(stream);
    fputs(content, stream);
    fclose(stream);
}

static int make_tree(void **state)
{
    (void)state;
    static const char *const paths[] = {
        "a/f10.tif",       "a/f2.TIFF",       "a/f1.png",      "a/.f0.tif",   "a/notes.txt",
        "a/sub.tif/g.tif", "a/.hidden/h.tif", "scan[1]/x.tif", "scan1/y.tif", "text/only.txt",
    };
    root = gi_sprintf("%s/gpuimg-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(root) || chdir(root) != 0)
        return -1;
    for (size_t i = 0; i < GI_COUNT(paths); i++)
        make_file(paths[i], "");
    return symlink("..", "a/loop");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_tree(void **state)
{
    (void)state;
    int result = nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(root);
    return result;
}

/* `expected` has each path with a bar at `below`, and a space after it. */
static void expect_list(struct gi_file_list *list, const char *expected)
{
    struct gi_text text = { 0 };
    for (const struct gi_listed_file *f = list->files; f < list->files + list->count; f++)
        gi_text_printf(&text, "%.*s|%s ", (int)f->below, f->path, f->path + f->below);
    assert_string_equal(text.chars, expected);
    free(text.chars);
    gi_file_list_free(list);
}

static void expect_found(const char *path, bool named_outright, const char *expected)
{
    struct gi_file_list list;
    struct gi_error err;
    assert_true(gi_file_list_find(path, gi_rank_image, &list, &err));
    assert_int_equal(list.named_outright, named_outright);
    expect_list(&list, expected);
}

static void folders_give_their_images(void **state)
{
    (void)state;
    expect_found("a", false, "a/|f1.png a/|f2.TIFF a/|f10.tif ");
    expect_found("a/", false, "a/|f1.png a/|f2.TIFF a/|f10.tif ");
    expect_found("a/f10.tif", true, "a/|f10.tif ");
}

static void patterns_match_visible_files(void **state)
{
    (void)state;
    expect_found("a/*.tif", false, "a/|f10.tif ");
    expect_found("a/f?.*", false, "a/|f1.png a/|f2.TIFF ");
    expect_found("*/y.tif", false, "|scan1/y.tif ");
    expect_found("a/**/*.tif", false, "a/|f10.tif a/|sub.tif/g.tif ");
    expect_found("a/**/**/g.tif", false, "a/|sub.tif/g.tif ");
    expect_found("a/**", false, "a/|f1.png a/|f2.TIFF a/|f10.tif a/|sub.tif/g.tif ");
}

static void existing_names_are_no_pattern(void **state)
{
    (void)state;
    expect_found("scan[1]", false, "scan[1]/|x.tif ");
    expect_found("scan[1]/*.tif", false, "scan[1]/|x.tif ");
    expect_found("scan[12]/*.tif", false, "|scan1/y.tif ");
}

static void finding_nothing_is_an_error(void **state)
{
    (void)state;
    static const char *const paths[] = { "missing.tif", "a/*.jpg", "missing/*.tif", "text" };
    for (size_t i = 0; i < GI_COUNT(paths); i++) {
        struct gi_file_list list;
        struct gi_error err;
        assert_false(gi_file_list_find(paths[i], gi_rank_image, &list, &err));
        assert_int_equal(err.status, GI_BAD_FILE);
        assert_non_null(strstr(err.text, paths[i]));
    }
}

static void lists_keep_their_order(void **state)
{
    (void)state;
    struct gi_file_list list;
    struct gi_error err;
    make_file("list.txt", "\xef\xbb\xbf"
                          "d/run2/b.tif\r\n\r\n  \nd/run1/a b.tif");
    assert_true(gi_file_list_read("list.txt", &list, &err));
    expect_list(&list, "d/|run2/b.tif d/|run1/a b.tif ");
    make_file("list.txt", "\n");
    assert_false(gi_file_list_read("list.txt", &list, &err));
    assert_int_equal(err.status, GI_BAD_FILE);
}

static void natural_order_is_strict(void **state)
{
    (void)state;
    static const char *const rising[] = {
        "",
        "a/z",
        "a-b/a",
        "f",
        "f01",
        "f1",
        "f1a",
        "f2",
        "f010",
        "f99999999999999999999",
        "f100000000000000000000",
        "fa",
    };
    for (size_t i = 0; i < GI_COUNT(rising); i++) {
        for (size_t j = 0; j < GI_COUNT(rising); j++) {
            int order = gi_natural_compare(rising[i], rising[j]);
            assert_true((order < 0) == (i < j) && (order > 0) == (i > j));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_give_their_images),
        cmocka_unit_test(patterns_match_visible_files),
        cmocka_unit_test(existing_names_are_no_pattern),
        cmocka_unit_test(finding_nothing_is_an_error),
        cmocka_unit_test(lists_keep_their_order),
        cmocka_unit_test(natural_order_is_strict),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
