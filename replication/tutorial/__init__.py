"""The replication of the QELM tutorial: its experiments, the studies that explain them, and their tables."""
