"""./dev bench: what it costs to initialise many Nodes."""
