# A city's traffic cameras. All of its figures are made up. docs/fleets.md walks through it.
#
# Each of 20 junctions has ten cameras and one box. Three racks with GPUs stand in a hall, and a cloud is far away.
# {j} counts the junctions, {c} a junction's cameras, and {r} the racks.

nodes:
  - name: "camera-{j}-{c}"
    count: {j: 20, c: 10}
    site: "junction-{j}"
    mips: 300
    bandwidth_in_mbps: 1000
    bandwidth_out_mbps: 1000
    latency_out_ms: 0.2
    max_operators: 0  # nothing can be deployed on a camera
  - name: "box-{j}"
    count: {j: 20}
    site: "junction-{j}"
    mips: 2500
    cores: 4
    memory_mb: 4000
    bandwidth_in_mbps: 1000
    bandwidth_out_mbps: 1000
    tags: [compute]
    cost_per_hour: 0.02
    idle_watts: 6
    busy_watts: 15
  - name: "rack-{r}"
    count: {r: 3}
    site: hall
    mips: 4000
    cores: 32
    memory_mb: 128000
    bandwidth_in_mbps: 10000
    bandwidth_out_mbps: 10000
    tags: [compute, gpu]
    resources: {gpu: 4}
    cost_per_hour: 1.5
    idle_watts: 250
    busy_watts: 900
  - name: cloud
    site: cloud
    mips: 4000
    cores: 64
    bandwidth_in_mbps: 10000
    bandwidth_out_mbps: 10000
    tags: [compute]
    cost_per_hour: 3
    idle_watts: 300
    busy_watts: 1000

sites:
  - {name: hall, bandwidth_in_mbps: 400}  # far less than all frames together

links:
  - {count: {j: 20}, from: "junction-{j}", to: hall, latency_ms: 3, bandwidth_mbps: 100}
  - {from: hall, to: cloud, latency_ms: 18, bandwidth_mbps: 200, cost_per_gb: 0.05}

applications:
  - {name: signals, priority: 3}  # times the lights by the queues that the cameras see
  - {name: plates, priority: 2}  # reads number plates
  - {name: counts, priority: 1}  # keeps statistics

operators:
  # Each camera sends five frames a second. Decoding them at the junction keeps them off its link.
  - name: "frames-{j}-{c}"
    count: {j: 20, c: 10}
    application: signals
    nodes: ["camera-{j}-{c}"]
    external: true
    rate_per_s: 5
    message_bytes: 80000
  - name: "motion-{j}"
    count: {j: 20}
    application: signals
    tags: [compute]
    instructions_m: 8
    out: 0.2
    message_bytes: 8000
    memory_mb: 300
  - name: detect
    application: signals
    replicas: 4
    tags: [compute]
    instructions_m: 200
    speedup: {gpu: 10}
    resources: {gpu: 1}  # one model for each GPU
    message_bytes: 200
  - name: "lights-{j}"
    count: {j: 20}
    application: signals
    tags: [compute]
    instructions_m: 1
    deadline_ms: 80

  # The first camera of each junction also takes a still of each passing car.
  - name: "stills-{j}"
    count: {j: 20}
    application: plates
    nodes: ["camera-{j}-1"]
    external: true
    rate_per_s: 1
    arrivals: poisson
    message_bytes: 150000
  - name: crop
    application: plates
    replicas: 20
    tags: [compute]
    instructions_m: 30
    message_bytes: 5000
  - name: read
    application: plates
    replicas: 2
    tags: [compute]
    instructions_m: 400
    speedup: {gpu: 8}
    resources: {gpu: 0.5}
    message_bytes: 100
  - {name: register, application: plates, nodes: [cloud], instructions_m: 2, deadline_ms: 250}

  - name: "tallies-{j}"
    count: {j: 20}
    application: counts
    nodes: ["camera-{j}-2"]
    external: true
    rate_per_s: 2
    message_bytes: 100
  - {name: sum, application: counts, tags: [compute], instructions_per_input_m: 0.5, in: 20, message_bytes: 400}
  - {name: archive, application: counts, nodes: [cloud], instructions_m: 5}

streams:
  - {count: {j: 20, c: 10}, from: "frames-{j}-{c}", to: "motion-{j}"}
  - {count: {j: 20}, from: "motion-{j}", to: detect}
  - {count: {j: 20}, from: detect, to: "lights-{j}"}
  - {count: {j: 20}, from: "stills-{j}", to: crop, grouping: nearest}
  - {from: crop, to: read}
  - {from: read, to: register}
  - {count: {j: 20}, from: "tallies-{j}", to: sum}
  - {from: sum, to: archive}

scenarios:
  - {name: rush-hour, rate_factor: {signals: 1.5, plates: 3, counts: 2}}
