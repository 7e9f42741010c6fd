"""A regular package, so that no `tests` package that a library installs can hide it."""
