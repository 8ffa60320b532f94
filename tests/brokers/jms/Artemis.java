import java.io.File;
import java.util.Set;
import org.apache.activemq.artemis.api.core.*;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.security.*;
import org.apache.activemq.artemis.core.server.*;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.spi.core.security.ActiveMQSecurityManager;

/** Artemis, set up like a newly created broker: `Artemis FOLDER JMS_PORT PORT TLS_PORT USER PASSWORD`. */
public class Artemis {
  public static void main(String[] args) throws Exception {
    var tls = "?protocols=AMQP;sslEnabled=true;needClientAuth=true";
    for (var store : new String[] {"keyStore", "trustStore"}) {
      tls += ";" + store + "Path=" + System.getProperty("javax.net.ssl." + store);
      tls += ";" + store + "Password=" + System.getProperty("javax.net.ssl." + store + "Password");
    }
    var config = new ConfigurationImpl();
    config.setBrokerInstance(new File(args[0]));
    config.setJournalType(JournalType.NIO).setJMXManagementEnabled(false).setMaxDiskUsage(-1)
      .addAcceptorConfiguration("core", "tcp://127.0.0.1:" + args[1] + "?protocols=CORE")
      .addAcceptorConfiguration("amqp", "tcp://127.0.0.1:" + args[2] + "?protocols=AMQP")
      .addAcceptorConfiguration("amqps", "tcp://127.0.0.1:" + args[3] + tls)
      .addQueueConfiguration(QueueConfiguration.of("DLQ").setRoutingType(RoutingType.ANYCAST))
      .addAddressSetting("#", new AddressSettings().setDeadLetterAddress(SimpleString.of("DLQ"))
        .setAutoDeleteQueues(false).setAutoDeleteAddresses(false))
      .addAddressSetting("missing.#", new AddressSettings().setAutoCreateQueues(false).setAutoCreateAddresses(false));
    ActiveMQServers.newActiveMQServer(config, null, new ActiveMQSecurityManager() {
      public boolean validateUser(String user, String password) {
        return args[4].equals(user) && args[5].equals(password);
      }

      public boolean validateUserAndRole(String user, String password, Set<Role> roles, CheckType check) {
        return validateUser(user, password);
      }
    }).start();
    System.out.println("ready");
    Thread.currentThread().join();
  }
}
