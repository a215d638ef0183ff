"""What every simulated cloud shares."""

import pytest

# So that a failed check shows the two values, as an assertion in a test does.
pytest.register_assert_rewrite("clouds.core.checks", "clouds.core.driver")
