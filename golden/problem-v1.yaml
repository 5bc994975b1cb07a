# Uses every key of version 1. The other files here were made from it, and none may ever change.
version: 1
nodes:
  - {name: gate, site: farm, mips: 2451, cores: 4, memory_mb: 1024, max_operators: 4, tags: [camera, lora],
     bandwidth_in_mbps: 20, bandwidth_out_mbps: 12.5, latency_in_ms: 3, latency_out_ms: 2.5,
     used_mips: 300, used_memory_mb: 128, used_in_mbps: 1, used_out_mbps: 0.5}
  - {name: Müller-box, site: farm, mips: 6000, cores: 2, memory_mb: 2048, tags: [gpu],
     bandwidth_in_mbps: 100, bandwidth_out_mbps: 100}
  - {name: barn, site: farm, mips: 1200, bandwidth_in_mbps: 30, bandwidth_out_mbps: 30}
  - {name: vm, site: cloud, mips: 12000, cores: 8, tags: [gpu], bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
sites:
  - {name: farm, bandwidth_in_mbps: 50, bandwidth_out_mbps: 25, medium_mbps: 60}
  - {name: mast}
links:
  - {from: farm, to: mast, latency_ms: 5, bandwidth_mbps: 40}
  - {from: mast, to: cloud, latency_ms: 20}
  - {from: gate, to: Müller-box, latency_ms: 0.2, bandwidth_mbps: 80}
operators:
  - {name: camera, rate_per_s: 20, arrivals: periodic, message_bytes: 20000, routing: broadcast, tags: [camera]}
  - {name: sensors, rate_per_s: 50, arrivals: poisson, message_bytes: 90, routing: hash, nodes: [barn], external: true}
  - {name: detect, instructions_m: 60, out: 0.5, message_bytes: 500, routing: split, replicas: 2, memory_mb: 400, tags: [gpu]}
  - {name: average, in: 5, instructions_m: 1, instructions_per_input_m: 0.2, message_bytes: 120, replicas: 2}
  - {name: match, join: true, instructions_m: 4, message_bytes: 700, routing: round_robin}
  - {name: digest, window_ms: 250, instructions_m: 30, replicas: 2, nodes: [gate, vm]}
  - {name: store, blocking_ms: 3, replicas: 2, nodes: [vm]}
streams:
  - {from: camera, to: detect, grouping: local_or_shuffle}
  - {from: camera, to: digest, weight: 0.25, message_bytes: 4000, grouping: global}
  - {from: sensors, to: average, grouping: fields}
  - {from: detect, to: match, grouping: shuffle}
  - {from: average, to: match}
  - {from: match, to: store, grouping: all}
  - {from: store, to: camera, control: true, rate_per_s: 10, message_bytes: 40}
runtime: {hop_ms: 0.6, local_hop_ms: 0.05, frame_bytes: 66, worker_memory_mb: 100}
