"""What runs a notebook and turns it into a page."""
