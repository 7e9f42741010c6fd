"""Random draws from the posteriors."""
