"""Ragged lists, the top k, compiling and caching: what every folder above computes with."""
