"""What every part needs in order to run: clear errors, whole files, workers and checked settings."""
