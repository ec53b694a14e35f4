"""The case studies: each notebook, and the module that loads its data and words its findings."""
