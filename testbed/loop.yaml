# What the checks run: one operator of each kind that a profile has to recognise.
nodes:
  - &small {name: gate, mips: 2000, cores: 4, memory_mb: 4096,
            bandwidth_in_mbps: 40, bandwidth_out_mbps: 30, latency_in_ms: 1, latency_out_ms: 2}
  - {<<: *small, name: office}
  - {<<: *small, name: server, mips: 6000}
operators:
  - {name: sensor, rate_per_s: 400, message_bytes: 300, nodes: [gate]}
  - {name: filter, out: 0.8, message_bytes: 1200, nodes: [gate]}
  - {name: batch, in: 8, message_bytes: 5000, nodes: [gate]}
  - {name: detect, instructions_m: 48, out: 2, message_bytes: 500, routing: broadcast}
  - {name: count, window_ms: 200, message_bytes: 150, nodes: [office]}
  - {name: lookup, blocking_ms: 4, replicas: 2, message_bytes: 200, nodes: [office]}
  - {name: store, nodes: [office]}
streams:
  - {from: sensor, to: filter}
  - {from: filter, to: batch, weight: 3}
  - {from: filter, to: store, weight: 2}
  - {from: batch, to: detect}
  - {from: detect, to: count}
  - {from: detect, to: lookup, grouping: fields}
  - {from: count, to: store}
  - {from: lookup, to: store}
