# Every key that only the planner reads.
version: 1
nodes:
  - {name: gate, site: farm, mips: 1000, cores: 2, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50}
  - {name: shed, site: farm, mips: 2000, cores: 2, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50, cost_per_hour: 0.05}
  - {name: vm, site: cloud, mips: 8000, cores: 8, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000, cost_per_hour: 0.2}
links:
  - {from: farm, to: cloud, latency_ms: 30, cost_per_gb: 0.09}
operators:
  - {name: sensor, rate_per_s: 100, message_bytes: 2000, routing: broadcast, nodes: [gate]}
  - {name: detect, instructions_m: 25, out: 0.01, message_bytes: 200, replicas: {min: 1, max: 3}, tasks: 6, state_mb: 40}
  - {name: alarm, deadline_ms: 60, priority: 2, together: [sensor]}
  - {name: archive, replicas: 2, apart: [archive], min_sites: 2}
streams:
  - {from: sensor, to: detect, grouping: fields, skew: 0.1}
  - {from: detect, to: alarm}
  - {from: sensor, to: archive}
