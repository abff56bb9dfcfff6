"""Training on a remote solver, with every paid answer journalled. It has not been run on real hardware."""
