jpeg_LINKED := libjpeg
