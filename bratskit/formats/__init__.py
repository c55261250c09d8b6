"""Files that other programs read and write: masks, DICOM objects, surfaces and tables."""
