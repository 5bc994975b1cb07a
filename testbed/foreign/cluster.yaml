# Two machines that are near each other, and one that is 40 ms away.
nodes:
  - &near {name: gate, site: farm, mips: 2000, cores: 4, bandwidth_in_mbps: 50,
           bandwidth_out_mbps: 50, latency_in_ms: 1, latency_out_ms: 1}
  - {<<: *near, name: office}
  - {name: vm, site: cloud, mips: 2000, cores: 4, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100}
links:
  - {from: farm, to: cloud, latency_ms: 40, bandwidth_mbps: 20}
