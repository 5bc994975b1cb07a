<?xml version="1.0" encoding="UTF-8"?>
<Configuration>
  <Appenders>
    <Console name="out"><PatternLayout pattern="%d %c{1} [%p] %m%n"/></Console>
  </Appenders>
  <Loggers>
    <Logger name="dev.edgedag" level="info"/>
    <Root level="warn"><AppenderRef ref="out"/></Root>
  </Loggers>
</Configuration>
