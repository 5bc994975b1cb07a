<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.edgedag</groupId>
    <artifactId>edgedag-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>edgedag-profiler</artifactId>

  <dependencies>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-client</artifactId>
      <version>${storm.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>edgedag-profiler</finalName>
  </build>
</project>
