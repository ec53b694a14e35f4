"""Views of a network or a matrix: live on a canvas, and as a picture."""
