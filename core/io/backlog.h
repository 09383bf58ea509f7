/* Takes numbered parcels of bytes from many threads, and hands them on in order, one at a time. */
#ifndef GI_CORE_IO_BACKLOG_H
#define GI_CORE_IO_BACKLOG_H

#include "core/base/error.h"

/* It runs in one of the threads that submit. */
typedef bool gi_deliver(void *context, void *data, size_t bytes, struct gi_error *err);

struct gi_backlog;

/* Parcels that come early are copied, up to `limit_bytes`. */
struct gi_backlog *gi_backlog_new(size_t parcels, size_t limit_bytes, gi_deliver *deliver,
                                  void *context);

/* Waits if the parcel is early and there is no room. Once a delivery has failed, so does this. */
bool gi_backlog_submit(struct gi_backlog *backlog, size_t number, void *data, size_t bytes,
                       struct gi_error *err);

/* Waiting and later calls deliver nothing. They fail with `cause`, or succeed if it is NULL. */
void gi_backlog_stop(struct gi_backlog *backlog, const struct gi_error *cause);

/* Takes NULL too. */
void gi_backlog_free(struct gi_backlog *backlog);

#endif
