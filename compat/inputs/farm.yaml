# Small enough to price by hand under the thesis model. A message takes 1 ms to send, and 10 ms more
# between the sites. So the cost is 51 ms with `detect` on `gate`, 32 on `shed` and 15 on `server`.
nodes:
  - {name: gate, site: farm, mips: 1000, cores: 2, bandwidth_in_mbps: 20, bandwidth_out_mbps: 20}
  - {name: shed, site: farm, mips: 2000, cores: 2, bandwidth_in_mbps: 20, bandwidth_out_mbps: 20}
  - {name: server, site: cloud, mips: 10000, cores: 4, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
links:
  - {from: farm, to: cloud, latency_ms: 10}
operators:
  - {name: camera, rate_per_s: 10, message_bytes: 2500, nodes: [gate]}
  - {name: detect, instructions_m: 40, message_bytes: 2500}
  - {name: store, nodes: [server]}
streams:
  - {from: camera, to: detect}
  - {from: detect, to: store}
