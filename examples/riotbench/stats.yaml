# STATS: running statistics of city sensor readings, plotted and uploaded.
#
# The graph, the 381 bytes of a city record, its 5 readings and the window lengths are from RIoTBench
# (Shukla, Chaturvedi and Simmhan, 2017, doi:10.1002/cpe.4257). It publishes no costs, so every
# rate, instruction count, blocking time, memory figure and other message size here is an ESTIMATE.
version: 1

operators:
  - {name: source, rate_per_s: 30, arrivals: poisson, message_bytes: 381, nodes: [gateway]}
  - {name: parse, instructions_m: 6, out: 5, routing: broadcast, message_bytes: 110, memory_mb: 96}
  - {name: average, in: 5, instructions_m: 0.3, instructions_per_input_m: 0.1, message_bytes: 90, memory_mb: 64}
  - {name: kalman-filter, instructions_m: 0.8, message_bytes: 110, memory_mb: 64}
  # Its window of 10 slides, so it fires on every reading.
  - {name: sliding-regression, instructions_m: 4, message_bytes: 160, memory_mb: 96}
  - {name: distinct-count, instructions_m: 1.2, message_bytes: 70, memory_mb: 128}
  - {name: plot, window_ms: 100, instructions_m: 90, instructions_per_input_m: 0.2, message_bytes: 24000, memory_mb: 384}
  - {name: upload, instructions_m: 4, blocking_ms: 15, message_bytes: 120, memory_mb: 96}
  - {name: sink, nodes: [control-room]}
streams:
  - {from: source, to: parse}
  - {from: parse, to: average}
  - {from: average, to: plot}
  - {from: parse, to: kalman-filter}
  - {from: kalman-filter, to: sliding-regression}
  - {from: sliding-regression, to: plot}
  - {from: parse, to: distinct-count}
  - {from: distinct-count, to: plot}
  - {from: plot, to: upload}
  - {from: upload, to: sink}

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
