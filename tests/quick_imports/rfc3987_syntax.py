"""jsonschema builds this parser of IRIs on import, for a second in each process, if it can."""

raise ImportError("No test needs IRIs.")
