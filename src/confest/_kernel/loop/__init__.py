"""A ufunc's loop: its columns, its cache of plans, its threads, and the route for each element."""
