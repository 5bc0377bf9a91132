"""Ways to run work units: on local threads, or as an Apache Beam pipeline."""
