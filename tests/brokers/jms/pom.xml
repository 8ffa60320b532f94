<!-- The jars of the Artemis broker and its JMS client, for the tests. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>samovar</groupId>
  <artifactId>artemis-for-tests</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <properties>
    <artemis>2.57.0</artemis>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.artemis</groupId>
      <artifactId>artemis-jms-server</artifactId>
      <version>${artemis}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.artemis</groupId>
      <artifactId>artemis-amqp-protocol</artifactId>
      <version>${artemis}</version>
    </dependency>
  </dependencies>
</project>
