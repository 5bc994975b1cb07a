<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.edgedag</groupId>
    <artifactId>edgedag-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>edgedag</artifactId>

  <dependencies>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.11.0</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <!-- java-bindings/build puts the native libraries here. -->
      <resource>
        <directory>../../target/java-native</directory>
      </resource>
    </resources>
  </build>
</project>
