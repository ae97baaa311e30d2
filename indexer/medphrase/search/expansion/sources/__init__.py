"""Where suggestions come from: one module for each source."""
