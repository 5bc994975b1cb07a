<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.edgedag</groupId>
    <artifactId>edgedag-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>edgedag-storm</artifactId>

  <dependencies>
    <dependency>
      <groupId>dev.edgedag</groupId>
      <artifactId>edgedag</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-server</artifactId>
      <version>${storm.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>shade</goal></goals>
            <configuration>
              <outputFile>target/edgedag-storm.jar</outputFile>
              <artifactSet>
                <excludes><exclude>com.google.errorprone:*</exclude></excludes>
              </artifactSet>
              <filters>
                <filter>
                  <artifact>com.google.code.gson:gson</artifact>
                  <excludes><exclude>META-INF/**</exclude></excludes>
                </filter>
              </filters>
              <!-- Never relocate dev.edgedag itself: the native library links by name. -->
              <relocations>
                <relocation>
                  <pattern>com.google.gson</pattern>
                  <shadedPattern>dev.edgedag.shaded.gson</shadedPattern>
                </relocation>
              </relocations>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
