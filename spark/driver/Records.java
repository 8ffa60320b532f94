package samovar;

import java.nio.ByteBuffer;
import java.nio.charset.*;
import java.util.*;
import org.apache.spark.sql.Row;

/** The parts of a Kafka record. */
public class Records {
  /** NULL if the bytes are not UTF-8. */
  static String decode(byte[] bytes) {
    try {
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException notText) {
      return null;
    }
  }

  public static String text(byte[] bytes) {
    String text = decode(bytes);
    return text == null ? "\\x" + HexFormat.of().formatHex(bytes) : text;
  }

  /** A JSON object, in which a name that comes more than once has a list. */
  public static String headers(scala.collection.Iterable headers) {
    Map byName = new LinkedHashMap();
    for (scala.collection.Iterator each = headers.iterator(); each.hasNext();) {
      Row header = (Row) each.next();
      String name = Json.quote(header.getString(0));
      if (!byName.containsKey(name)) byName.put(name, new ArrayList());
      ((List) byName.get(name)).add(header.isNullAt(1) ? "null" : Json.quote(text((byte[]) header.get(1))));
    }
    StringJoiner members = new StringJoiner(",", "{", "}");
    for (Object name : byName.keySet()) {
      List values = (List) byName.get(name);
      String joined = String.join(",", values);
      members.add((String) name + ":" + (values.size() > 1 ? "[" + joined + "]" : joined));
    }
    return members.toString();
  }
}
