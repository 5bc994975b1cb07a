# A Flux topology that counts the records of a Kafka topic, with Storm's own spout.
name: kafka
config:
  topology.workers: 2
components:
  - id: builder
    className: org.apache.storm.kafka.spout.KafkaSpoutConfig$Builder
    constructorArgs: ["office:9092", [readings]]
    # A run must not gain from what piled up before it started.
    properties: [{name: firstPollOffsetStrategy, value: LATEST}]
    configMethods:
      - name: setProp
        args:
          - group.id: counters
            key.deserializer: org.apache.kafka.common.serialization.StringDeserializer
            value.deserializer: org.apache.kafka.common.serialization.StringDeserializer
  - id: settings
    className: org.apache.storm.kafka.spout.KafkaSpoutConfig
    constructorArgs: [{ref: builder}]
spouts:
  - id: records
    className: org.apache.storm.kafka.spout.KafkaSpout
    constructorArgs: [{ref: settings}]
    parallelism: 1
bolts:
  - {id: count, className: org.apache.storm.testing.TestWordCounter, parallelism: 2}
  - {id: log, className: org.apache.storm.flux.wrappers.bolts.LogInfoBolt, parallelism: 1}
streams:
  - {from: records, to: count, grouping: {type: FIELDS, args: [topic]}}
  - {from: count, to: log, grouping: {type: SHUFFLE}}
