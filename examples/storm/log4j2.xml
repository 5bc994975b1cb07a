<?xml version="1.0" encoding="UTF-8"?>
<!-- For the workers of java-bindings/storm-cluster. Storm's own file also sends to syslog. -->
<Configuration shutdownHook="disable">
  <Appenders>
    <File name="file" fileName="${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/${sys:logfile.name}">
      <PatternLayout pattern="%d %c{1} [%p] %msg%n"/>
    </File>
  </Appenders>
  <Loggers>
    <Root level="info"><AppenderRef ref="file"/></Root>
  </Loggers>
</Configuration>
