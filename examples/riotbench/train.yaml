# TRAIN: retrains two models each minute from stored city sensor records.
#
# The graph, the 381 bytes of a city record, its 5 readings and the window lengths are from RIoTBench
# (Shukla, Chaturvedi and Simmhan, 2017, doi:10.1002/cpe.4257). It publishes no costs, so every
# rate, instruction count, blocking time, memory figure and other message size here is an ESTIMATE.
version: 1

operators:
  - {name: timer, rate_per_s: 0.0167, message_bytes: 40, nodes: [control-room]}
  # The table is on hall-server, and a query returns a thousand records.
  - {name: query-table, instructions_m: 150, blocking_ms: 80, routing: broadcast, message_bytes: 381000,
     memory_mb: 256, nodes: [hall-server]}
  - {name: train-regression, instructions_m: 2500, message_bytes: 8000, memory_mb: 512}
  - {name: annotate, instructions_m: 300, message_bytes: 400000, memory_mb: 256}
  - {name: train-tree, instructions_m: 6000, message_bytes: 60000, memory_mb: 768}
  - {name: upload, instructions_m: 10, blocking_ms: 40, message_bytes: 150, memory_mb: 96}
  - {name: publish, instructions_m: 1.5, blocking_ms: 2, message_bytes: 60, memory_mb: 64}
  - {name: sink, nodes: [control-room]}
streams:
  - {from: timer, to: query-table}
  - {from: query-table, to: train-regression}
  - {from: train-regression, to: upload}
  - {from: query-table, to: annotate}
  - {from: annotate, to: train-tree}
  - {from: train-tree, to: upload}
  - {from: upload, to: publish}
  - {from: publish, to: sink}

# The cluster is made up. Only the 14.5 ms to the cloud is measured: it is half of the round trip
# that IBM Cloud publishes for Madrid to Frankfurt (August 2024). 2,451 MIPS is a Raspberry Pi 3 core.
nodes:
  - &pi {name: gateway, site: street, mips: 2451, cores: 4, memory_mb: 1024,
         bandwidth_in_mbps: 30, bandwidth_out_mbps: 30, latency_in_ms: 2, latency_out_ms: 2}
  - {<<: *pi, name: street-pi}
  - {<<: *pi, name: street-mini, mips: 1200, cores: 1, memory_mb: 512}
  - &office {name: control-room, site: town-hall, mips: 2451, cores: 4, memory_mb: 1024,
             bandwidth_in_mbps: 100, bandwidth_out_mbps: 100, latency_in_ms: 0.5, latency_out_ms: 0.5}
  - {<<: *office, name: hall-server, mips: 6000, cores: 2, memory_mb: 4096}
  - &vm {name: cloud-1, site: cloud, mips: 12000, cores: 8, memory_mb: 16384,
         bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
  - {<<: *vm, name: cloud-2}
sites:
  - {name: street, medium_mbps: 30}  # one Wi-Fi channel
links:
  - {from: street, to: town-hall, latency_ms: 4, bandwidth_mbps: 20}
  - {from: town-hall, to: cloud, latency_ms: 14.5, bandwidth_mbps: 50}
