# PRED: classifies and predicts from city sensor records, with models that are updated now and then.
#
# The graph, the 381 bytes of a city record, its 5 readings and the window lengths are from RIoTBench
# (Shukla, Chaturvedi and Simmhan, 2017, doi:10.1002/cpe.4257). It publishes no costs, so every
# rate, instruction count, blocking time, memory figure and other message size here is an ESTIMATE.
version: 1

operators:
  - {name: source, rate_per_s: 50, arrivals: poisson, message_bytes: 381, nodes: [gateway]}
  - {name: parse, instructions_m: 6, routing: broadcast, message_bytes: 200, memory_mb: 96}
  - {name: classify, instructions_m: 22, message_bytes: 120, memory_mb: 384}
  - {name: regress, instructions_m: 14, message_bytes: 120, memory_mb: 256}
  - {name: average, in: 5, instructions_m: 0.3, instructions_per_input_m: 0.1, message_bytes: 90, memory_mb: 64}
  # It compares each prediction with the latest average, so it fires on either input.
  - {name: estimate-error, instructions_m: 0.8, message_bytes: 120, memory_mb: 64}
  - {name: publish, instructions_m: 1.5, blocking_ms: 1, message_bytes: 60, memory_mb: 64}
  - {name: sink, nodes: [control-room]}
  - {name: model-updates, rate_per_s: 0.02, message_bytes: 150, external: true, nodes: [cloud-1]}
  - {name: download, instructions_m: 20, blocking_ms: 40, memory_mb: 96, nodes: [hall-server]}
streams:
  - {from: source, to: parse}
  - {from: parse, to: classify}
  - {from: classify, to: publish}
  - {from: parse, to: regress}
  - {from: regress, to: estimate-error}
  - {from: parse, to: average}
  - {from: average, to: estimate-error}
  - {from: estimate-error, to: publish}
  - {from: publish, to: sink}
  - {from: model-updates, to: download}
  # New models load the links, but no record waits for one.
  - {from: download, to: classify, control: true, rate_per_s: 0.01, message_bytes: 60000}
  - {from: download, to: regress, control: true, rate_per_s: 0.01, message_bytes: 8000}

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
