# An EdgeDAG problem: machines, and an application to place on them. Put in your own figures, then run
#   edgedag place FILE
#   edgedag report FILE -o report.html
# `edgedag schema` prints a schema of every key, with which an editor completes and checks this file.
version: 1

nodes:
  - name: gateway
    site: farm
    mips: 2000                # the speed of one core; `edgedag probe` measures it
    cores: 4
    memory_mb: 1024
    bandwidth_in_mbps: 20
    bandwidth_out_mbps: 5
    latency_in_ms: 3          # the delays of its own access link
    latency_out_ms: 3
  - name: server
    site: cloud
    mips: 12000
    cores: 8
    bandwidth_in_mbps: 1000
    bandwidth_out_mbps: 1000
    # cost_per_hour: 0.2      # for --goal money

links:
  - {from: farm, to: cloud, latency_ms: 45}   # one way; it serves both directions

operators:
  - name: camera
    rate_per_s: 20            # a rate makes it a source
    message_bytes: 20000      # the size of what it emits
    nodes: [gateway]          # pin sources and sinks to where they really are
  - name: detect
    instructions_m: 25        # millions of instructions for each message
    out: 0.1                  # it passes one message in ten on
    message_bytes: 500
    # replicas: {min: 1, max: 4}   # let the search pick how many copies run
  - name: store
    nodes: [server]
    # deadline_ms: 100        # the longest that the slowest path to it may take

streams:
  - {from: camera, to: detect}
  - {from: detect, to: store}
