version: 1
nodes:
  - {name: gate, mips: 2000, cores: 2, bandwidth_in_mbps: 20, bandwidth_out_mbps: 20}
operators:
  - {name: records, rate_per_s: 100, burst: 2.5, message_bytes: 400, size_cv: 0.5, nodes: [gate]}
  - {name: recent, in: 30, slide: 10, instructions_m: 4, work_cv: 1.5}
  - name: totals
    window_ms: 900
    slide_ms: 300
    lag_ms: 2000
    watermark_ms: 600
    deadline_ms: 5000
    deadline_percentile: 99
    nodes: [gate]
streams:
  - {from: records, to: recent}
  - {from: recent, to: totals}
