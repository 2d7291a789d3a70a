"""The only code that writes a tier."""
