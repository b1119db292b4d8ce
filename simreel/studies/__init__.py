"""Many runs: replications, and what they say."""
