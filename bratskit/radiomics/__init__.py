"""First-order, shape, GLCM and GLRLM features, with pyradiomics 3's names and values."""
