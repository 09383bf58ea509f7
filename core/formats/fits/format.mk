fits_LOADED := cfitsio
