"""Long-term memory for DeepSeek Harness that a team commits to git."""
