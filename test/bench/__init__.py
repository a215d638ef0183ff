"""./dev bench: Hawser and upstream's controller manager, side by side."""
