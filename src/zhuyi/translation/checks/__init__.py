"""Signs that a translation went wrong."""
