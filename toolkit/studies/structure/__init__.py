"""The structure of a matrix, against a model's."""
