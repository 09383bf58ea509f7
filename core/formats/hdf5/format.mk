hdf5_LINKED := liblz4 liblzf
hdf5_LOADED := hdf5 blosc
hdf5_SOURCES := core/codec/filters.c $(wildcard core/formats/array/*.c)
