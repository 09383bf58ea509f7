#include "core/run/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/system.h"
#include "core/base/text.h"

/* Spare stores are reused, since fresh pages cost more to touch than most kernels to run. */
enum { SPARES_SEARCHED = 16 };
/* A store of plain bytes has rows of this length. */
enum { PLAIN_ROW_BYTES = 64 << 10 };

struct gi_stores gi_stores_start(uint64_t budget, const char *scratch_folder)
{
    return (
        struct gi_stores){ .budget = budget, .scratch_folder = scratch_folder, .scratch_fd = -1 };
}

static void free_first(struct gi_store **list)
{
    struct gi_store *store = *list;
    *list = store->next_spare;
    gi_buffer_free(&store->memory);
    free(store);
}

void gi_stores_end(struct gi_stores *stores)
{
    while (stores->spare_in_memory)
        free_first(&stores->spare_in_memory);
    while (stores->spare_in_scratch)
        free_first(&stores->spare_in_scratch);
    if (stores->scratch_fd >= 0)
        close(stores->scratch_fd);
}

uint64_t gi_store_bytes(struct gi_shape shape, size_t row_bytes)
{
    return gi_host_pitch(row_bytes) * (uint64_t)shape.height * (uint64_t)shape.channels;
}

static struct gi_store *take_spare(struct gi_store **list, uint64_t bytes)
{
    for (int i = 0; *list && i < SPARES_SEARCHED; i++, list = &(*list)->next_spare) {
        struct gi_store *store = *list;
        if (store->bytes == bytes) {
            *list = store->next_spare;
            return store;
        }
    }
    return NULL;
}

static struct gi_store *take_memory(struct gi_stores *stores, uint64_t bytes, struct gi_error *err)
{
    struct gi_store *store = take_spare(&stores->spare_in_memory, bytes);
    if (store) {
        stores->spare -= bytes;
    } else {
        while (stores->spare_in_memory && stores->in_use + stores->spare + bytes > stores->budget) {
            stores->spare -= stores->spare_in_memory->bytes;
            free_first(&stores->spare_in_memory);
        }
        store = GI_NEW(struct gi_store, 1);
        if (!gi_buffer_reserve(&store->memory, bytes, err)) {
            free(store);
            return NULL;
        }
    }
    stores->in_use += bytes;
    return store;
}

/* The file is unlinked at once, so nothing is left behind however the run ends. */
static bool open_scratch(struct gi_stores *stores, struct gi_error *err)
{
    char *path = gi_sprintf("%s/gpuimg-scratch-XXXXXX", stores->scratch_folder);
    stores->scratch_fd = mkostemp(path, O_CLOEXEC);
    stores->scratch_limit =
        gi_is_ram_disk(stores->scratch_folder) ? gi_usable_ram() / 8 * 7 : UINT64_MAX;
    if (stores->scratch_fd >= 0)
        unlink(path);
    else
        gi_error_from_errno(err, stores->scratch_folder, "make a scratch file (see --scratch)");
    free(path);
    return stores->scratch_fd >= 0;
}

static struct gi_store *take_scratch(struct gi_stores *stores, uint64_t bytes, struct gi_error *err)
{
    struct gi_store *store = take_spare(&stores->spare_in_scratch, bytes);
    if (store)
        return store;
    if (stores->scratch_fd < 0 && !open_scratch(stores, err))
        return NULL;
    if (stores->scratch_bytes + bytes > stores->scratch_limit) {
        gi_error_set(err, GI_BAD_DEVICE,
                     "%s is a RAM disk, and %s of scratch data do not fit in memory: give "
                     "--scratch a folder on a disk",
                     stores->scratch_folder, gi_size_label(stores->scratch_bytes + bytes).chars);
        return NULL;
    }
    store = GI_NEW(struct gi_store, 1);
    store->scratch_at = stores->scratch_bytes;
    stores->scratch_bytes += bytes;
    return store;
}

struct gi_store *gi_store_take(struct gi_stores *stores, struct gi_shape shape, size_t row_bytes,
                               struct gi_error *err)
{
    uint64_t bytes = gi_store_bytes(shape, row_bytes);
    struct gi_store *store = stores->in_use + bytes <= stores->budget
                                 ? take_memory(stores, bytes, err)
                                 : take_scratch(stores, bytes, err);
    if (!store)
        return NULL;
    struct gi_block block = { store->memory.data,
                              store->memory.data ? gi_host_pitch(row_bytes) : row_bytes, row_bytes,
                              0 };
    store->whole = gi_view_of(block, shape, (struct gi_rows){ 0, shape.height }, shape.height);
    store->bytes = bytes;
    store->on_device = (struct gi_view){ 0 };
    return store;
}

void gi_store_give_back(struct gi_stores *stores, struct gi_store *store)
{
    struct gi_store **list =
        store->memory.data ? &stores->spare_in_memory : &stores->spare_in_scratch;
    if (store->memory.data) {
        stores->in_use -= store->bytes;
        stores->spare += store->bytes;
    }
    if (store->mapping)
        munmap(store->mapping, store->mapped_bytes);
    store->mapping = NULL;
    store->next_spare = *list;
    *list = store;
}

/* Rows lie side by side in the scratch file. A short transfer goes on from where it stopped. */
static bool transfer_scratch(const struct gi_stores *stores, uint64_t at, struct gi_block block,
                             bool writing, struct gi_error *err)
{
    for (size_t done = 0; done < block.rows * block.row_bytes;) {
        struct iovec parts[256];
        int count = 0;
        for (size_t row = done / block.row_bytes, skip = done % block.row_bytes;
             row < block.rows && count < (int)GI_COUNT(parts); row++, skip = 0)
            parts[count++] = (struct iovec){ (char *)block.data + row * block.pitch + skip,
                                             block.row_bytes - skip };
        ssize_t moved =
            (writing ? pwritev : preadv)(stores->scratch_fd, parts, count, (off_t)(at + done));
        if (moved == 0)
            errno = EIO;
        if (moved <= 0 && errno != EINTR)
            return gi_fail_errno(err, stores->scratch_folder,
                                 writing ? "write the scratch file (see --scratch)"
                                         : "read the scratch file");
        done += (size_t)GI_MAX(moved, 0);
    }
    return true;
}

static bool transfer(const struct gi_stores *stores, const struct gi_store *store, size_t offset,
                     struct gi_block block, bool writing, struct gi_error *err)
{
    size_t pitch = store->whole.plane.pitch;
    if (!store->memory.data && block.row_bytes == pitch)
        return transfer_scratch(stores, store->scratch_at + offset, block, writing, err);
    for (size_t row = 0; row < block.rows; row++, offset += pitch) {
        struct gi_block one = { (char *)block.data + row * block.pitch, 0, block.row_bytes, 1 };
        if (store->memory.data) {
            char *materialized = (char *)store->memory.data + offset;
            memcpy(writing ? materialized : one.data, writing ? one.data : materialized,
                   one.row_bytes);
        } else if (!transfer_scratch(stores, store->scratch_at + offset, one, writing, err)) {
            return false;
        }
    }
    return true;
}

static bool transfer_view(const struct gi_stores *stores, const struct gi_store *store,
                          const struct gi_view *view, bool writing, struct gi_error *err)
{
    struct gi_rows rows = view->plane.rows, piece;
    for (int channel = 0; channel < store->whole.channels; channel++) {
        for (int y = rows.first; y < rows.first + rows.count; y += piece.count) {
            piece = gi_rows_piece(rows, y, store->whole.plane.height);
            struct gi_view part = gi_view_rows(*view, (struct gi_rows){ y, piece.count });
            size_t offset = (size_t)channel * store->whole.channel_stride +
                            (size_t)piece.first * store->whole.plane.pitch +
                            (size_t)view->first_column * sizeof(float);
            if (!transfer(stores, store, offset, gi_view_block(&part, channel), writing, err))
                return false;
        }
    }
    return true;
}

bool gi_store_read(const struct gi_stores *stores, const struct gi_store *store,
                   const struct gi_view *to, struct gi_error *err)
{
    return transfer_view(stores, store, to, false, err);
}

bool gi_store_write(const struct gi_stores *stores, const struct gi_store *store,
                    const struct gi_view *from, struct gi_error *err)
{
    return transfer_view(stores, store, from, true, err);
}

struct gi_store *gi_store_take_bytes(struct gi_stores *stores, size_t bytes, struct gi_error *err)
{
    /* Only a spare of equal size is reused, so sizes go by powers of two. */
    int rows = 1;
    while ((size_t)rows * PLAIN_ROW_BYTES < bytes)
        rows *= 2;
    return gi_store_take(stores, (struct gi_shape){ PLAIN_ROW_BYTES, rows, 1 }, PLAIN_ROW_BYTES,
                         err);
}

static size_t offset_in_page(uint64_t at)
{
    return at % (uint64_t)sysconf(_SC_PAGESIZE);
}

void *gi_store_map(const struct gi_stores *stores, struct gi_store *store, size_t bytes,
                   struct gi_error *err)
{
    if (store->memory.data)
        return memset(store->memory.data, 0, bytes);
    /* Writing the zeros finds a full disk now. Through the mapping, it would raise SIGBUS. */
    static char zeros[PLAIN_ROW_BYTES];
    struct gi_block block = { zeros, 0, sizeof zeros, GI_DIV_UP(bytes, sizeof zeros) };
    if (!transfer_scratch(stores, store->scratch_at, block, true, err))
        return NULL;
    size_t skipped = offset_in_page(store->scratch_at);
    char *mapping = mmap(NULL, skipped + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                         stores->scratch_fd, (off_t)(store->scratch_at - skipped));
    if (mapping == MAP_FAILED) {
        gi_error_from_errno(err, stores->scratch_folder, "map the scratch file (see --scratch)");
        return NULL;
    }
    store->mapping = mapping;
    store->mapped_bytes = skipped + bytes;
    return mapping + skipped;
}

void gi_evict_records(const struct gi_records *records)
{
    if (!records->in_scratch)
        return;
    size_t skipped = offset_in_page((uintptr_t)records->values);
    madvise((char *)records->values - skipped,
            skipped + records->count * (size_t)records->column_count * sizeof(double),
            MADV_DONTNEED);
}

struct gi_store gi_store_part(const struct gi_store *store, int rank, int channels)
{
    struct gi_store part = { .whole = gi_view_part(store->whole, rank, channels) };
    part.memory.data = part.whole.plane.data;
    part.scratch_at =
        store->scratch_at + (uint64_t)rank * (uint64_t)channels * store->whole.channel_stride;
    return part;
}
