name: words
spouts:
  - {id: lines, className: example.Lines, config: {edgedag.rate_per_s: 7, edgedag.nodes: gate}}
  - {id: ticks, className: example.Ticks}
bolts:
  - {id: split, className: example.Split, parallelism: 2, numTasks: 8, onHeapMemoryLoad: 100, offHeapMemoryLoad: 28}
  - {id: count, className: example.Count, parallelism: 3, config: {edgedag.instructions_m: 2}}
  - {id: rank, className: example.Rank}
streams:
  - {from: lines, to: split, grouping: {type: SHUFFLE}}
  - {from: split, to: count, grouping: {type: FIELDS, args: [word]}}
  - {from: ticks, to: count, grouping: {type: ALL}}
  - {from: count, to: rank, grouping: {type: GLOBAL}}
  - {from: split, to: rank, grouping: {type: NONE}}
