"""The processes that relay frames, watch the shells and clean up. They never run a cell."""
