# A made-up farm, for `testbed/run up`.
nodes:
  - &small {name: gate, mips: 1200, cores: 4, memory_mb: 1024, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100}
  - {<<: *small, name: office, mips: 2451}
  - {<<: *small, name: server, mips: 12000, memory_mb: 4096}
operators:
  - {name: camera, rate_per_s: 10, message_bytes: 20000, nodes: [gate]}
  - {name: detect, instructions_m: 30, out: 0.8, message_bytes: 500}
  - {name: count, window_ms: 200, instructions_m: 1, message_bytes: 100}
  - {name: store, nodes: [office]}
streams:
  - {from: camera, to: detect}
  - {from: detect, to: count}
  - {from: count, to: store}
