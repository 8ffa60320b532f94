import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import javax.jms.*;

/**
 * A JMS client on the broker's own library: `Client FACTORY_CLASS URL USER PASSWORD`. It answers each line of
 * tab-separated words with a line that starts with "=". Bodies are in base 64.
 */
public class Client {
  static Connection connection;
  static Session session;

  public static void main(String[] args) throws Exception {
    var factory = (ConnectionFactory) Class.forName(args[0]).getConstructor(String.class).newInstance(args[1]);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null;) {
      try {
        var words = line.split("\t", -1);
        if (words[0].equals("reconnect")) disconnect();
        if (connection == null) {
          connection = factory.createConnection(args[2], args[3]);
          connection.start();
          session = connection.createSession(true, Session.SESSION_TRANSACTED);
        }
        var answer = words[0].equals("send") ? send(words) : words[0].equals("receive") ? receive(words) : "";
        session.commit();
        System.out.println("=ok" + answer);
      } catch (Exception error) {
        disconnect();
        System.out.println("=" + error.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  static void disconnect() {
    try {
      if (connection != null) connection.close();
    } catch (JMSException lost) {
      // The broker was killed.
    }
    connection = null;
  }

  /** `send queue|topic NAME PROPERTIES TYPE:BODY…`, with properties as `name=text` or `name#long`, joined by "&". */
  static String send(String[] words) throws JMSException {
    var producer = session.createProducer(
      words[1].equals("queue") ? session.createQueue(words[2]) : session.createTopic(words[2]));
    for (var word : Arrays.copyOfRange(words, 4, words.length)) {
      var parts = word.split(":", -1);
      var message = messageOf(parts[0], Base64.getDecoder().decode(parts[1]));
      for (var property : words[3].isEmpty() ? new String[0] : words[3].split("&")) {
        var pair = property.split("[=#]", 2);
        if (pair[0].equals("JMSCorrelationID")) message.setJMSCorrelationID(pair[1]);
        else if (property.charAt(pair[0].length()) == '#') message.setLongProperty(pair[0], Long.parseLong(pair[1]));
        else message.setStringProperty(pair[0], pair[1]);
      }
      producer.send(message);
    }
    producer.close();
    return "";
  }

  static Message messageOf(String type, byte[] body) throws JMSException {
    var text = new String(body, StandardCharsets.UTF_8);
    if (type.equals("text")) return session.createTextMessage(text);
    if (type.equals("object")) return session.createObjectMessage(text);
    if (type.equals("bytes")) {
      var message = session.createBytesMessage();
      message.writeBytes(body);
      return message;
    }
    var map = session.createMapMessage();
    map.setString("text", text);
    map.setLong("long", 9007199254740993L);
    map.setDouble("double", 1.5);
    map.setBoolean("boolean", true);
    map.setBytes("bytes", new byte[] {1, 2});
    return map;
  }

  /** `receive QUEUE COUNT PROPERTY…` gives `TYPE:PERSISTENT:BODY:CORRELATION_ID:VALUE…` for each message. */
  static String receive(String[] words) throws JMSException {
    var consumer = session.createConsumer(session.createQueue(words[1]));
    var answer = new StringBuilder();
    Message message;
    for (int left = Integer.parseInt(words[2]); left > 0 && (message = consumer.receive(10_000)) != null; left--) {
      var body = new byte[0];
      if (message instanceof TextMessage text) body = text.getText().getBytes(StandardCharsets.UTF_8);
      if (message instanceof BytesMessage bytes) bytes.readBytes(body = new byte[(int) bytes.getBodyLength()]);
      answer.append(message instanceof TextMessage ? "\ttext" : message instanceof BytesMessage ? "\tbytes" : "\tother")
        .append(":" + (message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT))
        .append(":" + Base64.getEncoder().encodeToString(body) + ":" + message.getJMSCorrelationID());
      for (int i = 3; i < words.length; i++) answer.append(":" + message.getStringProperty(words[i]));
    }
    session.commit();
    consumer.close();
    return answer.toString();
  }
}
