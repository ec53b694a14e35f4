"""The law of an overlap when both layers keep their degrees: computed, counted or sampled."""
