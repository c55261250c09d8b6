"""From a folder of DICOM files to series, and from series to sequences."""
