"""Fully connected Boltzmann machines on 0/1 units: model, moments, training and recordings."""
