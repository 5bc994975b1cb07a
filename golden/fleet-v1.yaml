# Every key of fleets. The second application finds no GPU left, and is left out.
version: 1
nodes:
  - {name: gate, mips: 500, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50, site: road, resources: {lane: 2}, idle_watts: 2, busy_watts: 4, max_watts: 3}
  - {name: box, mips: 2000, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100, site: road, tags: [gpu], resources: {gpu: 1}, idle_watts: 10, busy_watts: 30}
  - {name: rack, mips: 4000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000, site: hall, tags: [gpu, tpu], resources: {gpu: 1}, idle_watts: 100, busy_watts: 300}
links:
  - {from: road, to: hall, latency_ms: 5, bandwidth_mbps: 20, transit: false}
operators:
  - {name: camera, rate_per_s: 10, message_bytes: 20000, nodes: [gate], external: true, application: signals}
  - {name: detect, instructions_m: 100, message_bytes: 100, replicas: 2, resources: {gpu: 0.5}, speedup: {gpu: 10, tpu: 20}, application: signals}
  - {name: lights, instructions_m: 1, application: signals}
  - {name: stills, rate_per_s: 1, nodes: [gate], external: true, application: plates}
  - {name: read, instructions_m: 50, replicas: 2, resources: {gpu: 1}, application: plates}
streams:
  - {from: camera, to: detect, grouping: nearest}
  - {from: detect, to: lights}
  - {from: stills, to: read}
applications:
  - {name: signals, priority: 2}
  - {name: plates}
scenarios:
  - {name: rush, rate_factor: 3, weight: 1}
  - {name: storm, rate_factor: {camera: 0.5}, speed_factor: {box: 0.5}, bandwidth_factor: {gate: 0.5, "road -> hall": 0.25}}
