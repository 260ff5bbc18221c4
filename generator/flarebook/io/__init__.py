"""Tables in and out, with their units; finding files, and downloading them."""
