# ETL: cleans city sensor records, reading by reading, and publishes them again.
#
# The graph, the 381 bytes of a city record, its 5 readings and the window lengths are from RIoTBench
# (Shukla, Chaturvedi and Simmhan, 2017, doi:10.1002/cpe.4257). It publishes no costs, so every
# rate, instruction count, blocking time, memory figure and other message size here is an ESTIMATE.
version: 1

operators:
  - {name: source, rate_per_s: 40, arrivals: poisson, message_bytes: 381, nodes: [gateway]}
  - {name: parse, instructions_m: 6, out: 5, message_bytes: 110, memory_mb: 96}
  - {name: range-filter, instructions_m: 0.4, message_bytes: 110, memory_mb: 64}
  - {name: bloom-filter, instructions_m: 1.5, message_bytes: 110, memory_mb: 192}
  # Its window of 5 slides, so each reading passes straight through.
  - {name: interpolate, instructions_m: 2.5, message_bytes: 110, memory_mb: 96}
  # It puts a record's five readings together again. They come on one stream, so it is a count window.
  - {name: join, in: 5, instructions_m: 1, instructions_per_input_m: 0.4, message_bytes: 330, memory_mb: 96}
  - {name: annotate, instructions_m: 3, message_bytes: 420, memory_mb: 256}
  - {name: format, instructions_m: 7, message_bytes: 560, memory_mb: 96}
  - {name: publish, instructions_m: 1.5, blocking_ms: 2, message_bytes: 60, memory_mb: 64}
  - {name: sink, nodes: [control-room]}
streams:
  - {from: source, to: parse}
  - {from: parse, to: range-filter}
  - {from: range-filter, to: bloom-filter}
  - {from: bloom-filter, to: interpolate}
  - {from: interpolate, to: join}
  - {from: join, to: annotate}
  - {from: annotate, to: format}
  - {from: format, to: publish}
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
