"""Reading users' files as they were saved."""
