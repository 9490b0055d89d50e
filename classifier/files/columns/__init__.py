"""Finding a table's header, and what each of its columns holds."""
