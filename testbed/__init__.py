"""Real Storm clusters on one Linux machine, and the experiments that run on them."""
