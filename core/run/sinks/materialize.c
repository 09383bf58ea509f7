#include "core/run/sinks/materialize.h"

#include "core/run/band.h"

bool gi_band_store(struct gi_worker *worker, const struct gi_view *view, struct gi_error *err)
{
    const struct gi_store *store = gi_worker_result(worker)->store;
    const struct gi_plane *whole = &store->whole.plane;
    if (whole->data && view->plane.data == gi_plane_row(whole, view->plane.rows.first))
        return true;
    struct gi_view host;
    return gi_download_view(worker->queue, view, &host, err) &&
           gi_store_write(&worker->scheduler->stores, store, &host, err);
}

bool gi_materialize_band(struct gi_worker *worker, struct gi_rows rows, void *context,
                         struct gi_error *err)
{
    (void)context;
    const struct gi_view *whole = &gi_worker_result(worker)->store->whole;
    bool direct = worker->queue->on_host && whole->plane.data;
    struct gi_view place = direct ? gi_view_rows(*whole, rows) : *whole, band;
    return gi_band_compute(worker, 0, rows, direct ? &place : NULL, &band, err) &&
           gi_band_store(worker, &band, err);
}
