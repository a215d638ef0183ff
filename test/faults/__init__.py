"""Real faults under churn: ./dev test faults. docs/reliability.md has the method."""
