zarr_LINKED := json-c liblz4 liblzf
zarr_LOADED := blosc
zarr_SOURCES := core/codec/filters.c $(wildcard core/formats/array/*.c)
