# Three machines on a farm, and one that is 40 ms away.
nodes:
  - &near {name: gate, site: farm, mips: 2000, bandwidth_in_mbps: 50, bandwidth_out_mbps: 50}
  - {<<: *near, name: office}
  - {<<: *near, name: bare}
  - {<<: *near, name: vm, site: cloud}
links:
  - {from: farm, to: cloud, latency_ms: 40, bandwidth_mbps: 20}
