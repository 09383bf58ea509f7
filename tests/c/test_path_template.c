#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/pipeline/path_template.h"

static const struct gi_names fields_in_scope = { &(struct gi_name){ "stem", NULL }, 1 };

static void fills_placeholders(void **state)
{
    (void)state;
    static const struct {
        const char *template, *source, *path;
    } cases[] = {
        { "out/{stem}.tif", "a/b/c.ome.tif", "out/c.ome.tif" },
        { "{STEM}.png", "v1.2/plain", "plain.png" },
        { "{stem}.tif", ".hidden", ".hidden.tif" },
        { "{stem}.tif", "{page}.tif", "{page}.tif" },
        { "out/{dir}/{stem}.tif", "a/b/c.tif", "out/a/b/c.tif" },
        { "out/{dir}/{stem}.tif", "c.tif", "out/c.tif" },
        { "{dir}/{stem}.tif", "c.tif", "c.tif" },
        { "/{dir}/{stem}.tif", "c.tif", "/c.tif" },
        { "out{dir}/{stem}.tif", "c.tif", "out/c.tif" },
        { "{page}_{index}.tif", "c.tif", "7_5000000000.tif" },
        { "{page:04}_{index:02d}.tif", "c.tif", "0007_5000000000.tif" },
        { "{{{page}}}{{stem}}.tif", "c.tif", "{7}{stem}.tif" },
        { "100%s.tif", "c.tif", "100%s.tif" },
    };
    for (size_t i = 0; i < GI_COUNT(cases); i++) {
        struct gi_error err;
        assert_true(gi_path_template_check(cases[i].template, &fields_in_scope, &err));
        struct gi_path_fields fields = { cases[i].source, .page = 7, .index = 5000000000 };
        char *path = gi_path_template_fill(cases[i].template, &fields);
        assert_string_equal(path, cases[i].path);
        free(path);
    }
}

static void lists_placeholders(void **state)
{
    (void)state;
    assert_int_equal(gi_path_template_uses("{{stem}}.tif"), 0);
    assert_int_equal(gi_path_template_uses("{dir}/{index:03}.tif"),
                     GI_PLACEHOLDER_DIR | GI_PLACEHOLDER_INDEX);
    assert_int_equal(gi_path_template_uses("{stem}{page}{stem}"),
                     GI_PLACEHOLDER_STEM | GI_PLACEHOLDER_PAGE);
}

static void refuses_bad_templates(void **state)
{
    (void)state;
    static const struct {
        const char *template, *cause;
    } cases[] = {
        { "{stme}.tif", "did you mean {stem}?" }, { "{}.tif", "unknown placeholder" },
        { "{stem.tif", "{ has no partner" },      { "stem}.tif", "} has no partner" },
        { "{stem:04}.tif", "cannot be padded" },  { "{index:4}.tif", "{index:04}" },
        { "{index:}.tif", "is no padding" },      { "{page:099999999999}.tif", "is no padding" },
    };
    for (size_t i = 0; i < GI_COUNT(cases); i++) {
        struct gi_error err;
        assert_false(gi_path_template_check(cases[i].template, &fields_in_scope, &err));
        assert_int_equal(err.status, GI_BAD_USAGE);
        assert_non_null(strstr(err.text, cases[i].cause));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_placeholders),
        cmocka_unit_test(lists_placeholders),
        cmocka_unit_test(refuses_bad_templates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
