"""A simulated OpenStack: Keystone, Nova, Neutron, Octavia, and a little of Cinder and Barbican."""
