version: 1
placement: {words: [gate], rank: [gate, gate], total: [gate], __acker: [gate]}
workers:
  numbers: {words: [0], rank: [1, 1], total: [1], __acker: [0]}
  prefer_node: false
