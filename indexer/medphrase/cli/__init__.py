"""The `medphrase` command: a thin shell over the public API."""
