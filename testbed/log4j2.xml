<?xml version="1.0" encoding="UTF-8"?>
<!-- For the testbed's workers. Storm's own file also sends to syslog. -->
<Configuration shutdownHook="disable">
  <Appenders>
    <File name="file" fileName="${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/${sys:logfile.name}">
      <PatternLayout pattern="%d %c{1} [%p] %msg%n"/>
    </File>
    <File name="metrics" createOnDemand="true"
          fileName="${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/${sys:logfile.name}.metrics">
      <PatternLayout pattern="%d %-8r %m%n"/>
    </File>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.storm.metric.LoggingMetricsConsumer" level="info" additivity="false">
      <AppenderRef ref="metrics"/>
    </Logger>
    <Root level="info"><AppenderRef ref="file"/></Root>
  </Loggers>
</Configuration>
