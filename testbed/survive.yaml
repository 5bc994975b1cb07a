# What `testbed/run survive` runs. `detect` keeps its deadline only in the town. The three replicas of
# `index` cannot all be there, and `nearest` must leave the far ones idle.
nodes:
  - &box {name: fast, site: town, mips: 12000, cores: 4, memory_mb: 4096,
          bandwidth_in_mbps: 100, bandwidth_out_mbps: 100, latency_in_ms: 1, latency_out_ms: 1}
  - {<<: *box, name: spare, mips: 6000}
  - {<<: *box, name: gate, mips: 500}
  - {<<: *box, name: cloud, site: far}
  - {<<: *box, name: vault, site: far}
links:
  - {from: town, to: far, latency_ms: 30}
operators:
  - {name: camera, rate_per_s: 40, arrivals: poisson, message_bytes: 2000, routing: broadcast, nodes: [gate]}
  - {name: detect, instructions_m: 30, message_bytes: 200}
  - {name: alarm, nodes: [gate], deadline_ms: 50, deadline_percentile: 95}
  - {name: index, instructions_m: 1, blocking_ms: 10, replicas: 3, apart: [index], nodes: [fast, spare, cloud, vault]}
streams:
  - {from: camera, to: detect}
  - {from: detect, to: alarm}
  - {from: camera, to: index, grouping: nearest}
