"""Shared code for exhibits: discovery, result loading, saving, notebooks and the gallery."""
