"""The machinery of the peers nulls, which allow any dependence inside a block of events."""
