"""The commands behind ./dev. They need nothing but the standard library."""
