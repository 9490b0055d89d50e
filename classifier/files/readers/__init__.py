"""One reader for each format: from a `File` to a `Table` of cells."""
