"""New runs that begin as a recorded one did."""
