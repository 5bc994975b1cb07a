# A camera's frames can be searched on five machines, each behind a link of its own.
# `slow` has the best link. Nothing but running the work there shows how slow it is.
# `spare` is so nearly as good as `third` that a move back to that is not worth a restart.
nodes:
  - &usual {name: office, mips: 2000, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100,
            latency_in_ms: 1, latency_out_ms: 1}
  - {<<: *usual, name: server, latency_in_ms: 3, latency_out_ms: 3}
  - {<<: *usual, name: slow, mips: 150}
  - {<<: *usual, name: first, bandwidth_in_mbps: 10, latency_in_ms: 4, latency_out_ms: 4}
  - {<<: *usual, name: second, bandwidth_in_mbps: 4, latency_in_ms: 5, latency_out_ms: 5}
  - {<<: *usual, name: third, latency_in_ms: 14, latency_out_ms: 14}
  - {<<: *usual, name: spare, latency_in_ms: 15, latency_out_ms: 15}
operators:
  - {name: camera, rate_per_s: 100, arrivals: periodic, message_bytes: 3000, nodes: [office]}
  - {name: detect, instructions_m: 2, message_bytes: 200, nodes: [slow, first, second, third, spare]}
  - {name: store, nodes: [server]}
streams:
  - {from: camera, to: detect}
  - {from: detect, to: store}
