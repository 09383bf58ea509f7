#include "core/fs/file_list.h"

static size_t count_digits(const char *chars)
{
    return strspn(chars, "0123456789");
}

/* Compares the numbers at *a and *b, of any length, and steps past them. */
static int compare_numbers(const char **a, const char **b)
{
    const char *x = *a + strspn(*a, "0"), *y = *b + strspn(*b, "0");
    size_t x_digits = count_digits(x), y_digits = count_digits(y);
    *a = x + x_digits;
    *b = y + y_digits;
    if (x_digits != y_digits)
        return x_digits < y_digits ? -1 : 1;
    return memcmp(x, y, x_digits);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A slash comes first, so that folders are ordered by their own names. */
static int rank(char c)
{
    return c == '\0' ? -1 : c == '/' ? 0 : (unsigned char)c;
}

int gi_natural_compare(const char *a, const char *b)
{
    const char *x = a, *y = b;
    while (*x || *y) {
        int order =
            is_digit(*x) && is_digit(*y) ? compare_numbers(&x, &y) : rank(*x++) - rank(*y++);
        if (order)
            return order;
    }
    return strcmp(a, b);
}
