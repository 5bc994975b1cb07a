<?xml version="1.0" encoding="UTF-8"?>
<!-- Fetches Flux and Kafka. Only `testbed/run foreign` needs them, so this is no part of the build. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.edgedag</groupId>
    <artifactId>edgedag-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../java-bindings</relativePath>
  </parent>
  <artifactId>edgedag-foreign</artifactId>
  <packaging>pom</packaging>

  <properties>
    <!-- The version that Storm's spout is built against. -->
    <kafka.version>4.1.0</kafka.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <!-- For its producer, which needs nothing that the broker lacks. -->
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-tools</artifactId>
      <version>${kafka.version}</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <directory>../../target/foreign-jars</directory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <!-- Later versions want the parent POM of flux-core, which not every mirror has. -->
        <version>2.8</version>
        <executions>
          <execution>
            <id>broker</id>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <stripVersion>true</stripVersion>
              <outputDirectory>${project.build.directory}/broker</outputDirectory>
            </configuration>
          </execution>
          <execution>
            <id>topologies</id>
            <phase>package</phase>
            <goals><goal>copy</goal></goals>
            <configuration>
              <artifactItems>
                <!-- This jar has flux-wrappers in it. -->
                <artifactItem>
                  <groupId>org.apache.storm</groupId>
                  <artifactId>flux-core</artifactId>
                  <version>${storm.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>org.apache.storm</groupId>
                  <artifactId>storm-kafka-client</artifactId>
                  <version>${storm.version}</version>
                </artifactItem>
              </artifactItems>
              <stripVersion>true</stripVersion>
              <outputDirectory>${project.build.directory}</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
