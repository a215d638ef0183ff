"""./dev demo: the main job, step by step, against a real API server."""
