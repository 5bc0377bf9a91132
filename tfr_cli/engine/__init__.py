"""Reading a dataset: in order or in parallel work units, on threads or on Beam."""
