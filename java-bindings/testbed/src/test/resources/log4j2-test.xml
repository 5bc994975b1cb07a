<?xml version="1.0" encoding="UTF-8"?>
<!-- Storm logs every status and every blacklisting, and the tests run thousands of rounds. -->
<Configuration>
  <Appenders>
    <Console name="out"/>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.storm.scheduler.EvenScheduler" level="off"/>
    <Root level="error"><AppenderRef ref="out"/></Root>
  </Loggers>
</Configuration>
