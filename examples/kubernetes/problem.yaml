# The nodes have the names that `kubectl get nodes` shows. Each operator has a Deployment in app.yaml.
nodes:
  - {name: big, mips: 4000, cores: 8, memory_mb: 16000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000}
  - {name: small, mips: 2000, cores: 2, memory_mb: 2000, bandwidth_in_mbps: 100, bandwidth_out_mbps: 100}
  - {name: gpu, mips: 3000, cores: 4, memory_mb: 8000, bandwidth_in_mbps: 1000, bandwidth_out_mbps: 1000,
     resources: {nvidia.com/gpu: 1}}
operators:
  - {name: camera, rate_per_s: 60, message_bytes: 20000, nodes: [small], external: true}
  - {name: decode, replicas: 6, instructions_m: 100, message_bytes: 5000, memory_mb: 300}
  - {name: detect, instructions_m: 20, message_bytes: 200, resources: {nvidia.com/gpu: 1}}
  - {name: store, replicas: 2, instructions_m: 2, apart: [store]}
streams:
  - {from: camera, to: decode}
  - {from: decode, to: detect}
  - {from: detect, to: store}
