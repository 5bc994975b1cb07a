# A Flux topology of components that come with Storm.
name: flux
config:
  topology.workers: 2
spouts:
  - {id: words, className: org.apache.storm.testing.TestWordSpout, parallelism: 3}
bolts:
  - {id: count, className: org.apache.storm.testing.TestWordCounter, parallelism: 3}
  - {id: log, className: org.apache.storm.flux.wrappers.bolts.LogInfoBolt, parallelism: 1}
streams:
  - {from: words, to: count, grouping: {type: FIELDS, args: [word]}}
  - {from: count, to: log, grouping: {type: SHUFFLE}}
