/* The least that a job's files cost: threads read each input and write as many outputs of the
 * given size, through one buffer each that stays in cache, and compute nothing. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 512 << 10, PAGE_BYTES = 4096, MAX_THREADS = 1024 };

struct work {
    char **inputs;
    long input_count, output_count, output_bytes;
    int folder;
    atomic_long next;
};

static void read_file(const char *path, char *buffer)
{
    int file = open(path, O_RDONLY);
    if (file < 0)
        err(1, "%s", path);
    for (ssize_t got; (got = read(file, buffer, BUFFER_BYTES)) != 0;)
        if (got < 0)
            err(1, "%s", path);
    close(file);
}

static void write_file(const struct work *work, long index, const char *buffer)
{
    char name[32];
    snprintf(name, sizeof name, "%ld.raw", index);
    int file = openat(work->folder, name, O_WRONLY | O_CREAT | O_EXCL, 0644);
    if (file < 0)
        err(1, "%s", name);
    for (long left = work->output_bytes; left > 0;) {
        ssize_t put = write(file, buffer, left < BUFFER_BYTES ? left : BUFFER_BYTES);
        if (put < 0)
            err(1, "%s", name);
        left -= put;
    }
    if (close(file) != 0)
        err(1, "%s", name);
}

/* Even tasks write and odd ones read, so that even one frame keeps several threads busy. */
static void *run_tasks(void *argument)
{
    struct work *work = argument;
    _Alignas(PAGE_BYTES) char buffer[BUFFER_BYTES];
    memset(buffer, 1, sizeof buffer);
    for (;;) {
        long task = work->next++, index = task / 2;
        if (index >= work->input_count && index >= work->output_count)
            return NULL;
        if (task % 2 == 0 && index < work->output_count)
            write_file(work, index, buffer);
        if (task % 2 == 1 && index < work->input_count)
            read_file(work->inputs[index], buffer);
    }
}

static long positive(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1)
        errx(2, "%s is not a positive number", text);
    return value;
}

int main(int argc, char **argv)
{
    if (argc < 6)
        errx(2, "usage: file_floor THREADS FOLDER OUTPUTS BYTES_EACH INPUT...");
    long count = positive(argv[1]);
    struct work work = {
        .folder = open(argv[2], O_RDONLY | O_DIRECTORY),
        .output_count = positive(argv[3]),
        .output_bytes = positive(argv[4]),
        .inputs = argv + 5,
        .input_count = argc - 5,
    };
    if (work.folder < 0)
        err(1, "%s", argv[2]);

    pthread_t threads[MAX_THREADS];
    long started = 0;
    while (started < count && started < MAX_THREADS &&
           started < work.input_count + work.output_count)
        if (pthread_create(&threads[started++], NULL, run_tasks, &work) != 0)
            errx(1, "cannot start a thread");
    for (long i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
