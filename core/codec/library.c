#include "core/codec/library.h"

#include <dlfcn.h>
#include <pthread.h>

static void *load(struct gi_library *library)
{
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    for (int i = 0; handle && library->symbols[i]; i++)
        if (!(library->addresses[i] = dlsym(handle, library->symbols[i])))
            return NULL;
    return handle;
}

bool gi_library_load(struct gi_library *library, const char *path, struct gi_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool ok = library->handle || (library->handle = load(library)) ||
              gi_fail(err, GI_BAD_FILE, "%s: needs the package of the library %s: %s", path,
                      library->soname, dlerror());
    pthread_mutex_unlock(&lock);
    return ok;
}
