"""A table for each sheet of xlsx, xls, ods and Excel's XML."""
