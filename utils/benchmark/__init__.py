"""The benchmark that utils/bench runs."""
