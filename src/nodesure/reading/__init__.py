"""Files and other libraries' objects as one Graph."""
