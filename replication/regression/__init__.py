"""The implementation of `replication qelm`.

`inputs` turns a table into a `Dataset`, `comparison` fits the QELM and its baselines to it, and `report` writes files.
"""
