version: 1
placement:
  camera: [gate]
  detect: [box, box]
  lights: [gate]
survives: node
standby:
  detect: [rack, rack]
  lights: [null]
