import java.util.List;
import org.apache.activemq.broker.*;
import org.apache.activemq.security.*;

/** ActiveMQ Classic with its default policies: `Classic FOLDER JMS_PORT PORT TLS_PORT USER PASSWORD`. */
public class Classic {
  public static void main(String[] args) throws Exception {
    var broker = new BrokerService();
    broker.setDataDirectory(args[0]);
    broker.setUseJmx(false);
    broker.setPlugins(new BrokerPlugin[] {
      new SimpleAuthenticationPlugin(List.of(new AuthenticationUser(args[4], args[5], "users"))),
    });
    broker.addConnector("tcp://127.0.0.1:" + args[1]);
    broker.addConnector("stomp://127.0.0.1:" + args[2]);
    broker.addConnector("stomp+ssl://127.0.0.1:" + args[3] + "?transport.needClientAuth=true");
    broker.start();
    System.out.println("ready");
    broker.waitUntilStopped();
  }
}
