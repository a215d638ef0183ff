"""A simulated AWS: moto, behind a layer that supplies what moto lacks or gets wrong."""
