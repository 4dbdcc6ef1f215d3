"""Speed and memory through the shipped commands, beside baselines from the same run."""
