"""Arrow IPC, and all that it shares with Parquet. Both need pyarrow."""
