"""What every simulated cloud shares."""
