# The keys that describe what Storm adds: acks, their limit, tasks, and a stream that Kryo cannot send.
version: 1
nodes:
  - {name: gate, mips: 2000, cores: 4, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50, latency_out_ms: 2}
  - {name: vm, mips: 8000, cores: 4, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100, latency_out_ms: 20}
operators:
  - {name: words, rate_per_s: 200, message_bytes: 40, nodes: [gate], max_pending: 50}
  - {name: rank, instructions_m: 2, replicas: 2, tasks: 4, out: 0.1}
  - {name: total, instructions_m: 1, nodes: [gate]}
  - {name: __acker, instructions_m: 0.02}
streams:
  - {from: words, to: rank, grouping: all}
  - {from: rank, to: total, grouping: global, same_worker: true, unregistered: org.example.Rankings}
  - {from: rank, to: __acker, control: true, rate_per_s: 800, message_bytes: 46}
  - {from: __acker, to: words, control: true, rate_per_s: 200, message_bytes: 38}
runtime: {hop_ms: 1.2, local_hop_ms: 0.6}
