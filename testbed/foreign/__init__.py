"""Other people's topologies, unchanged, under Storm's default scheduler and under EdgeDAG."""
