import java.io.*;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.*;
import java.util.*;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.NodeList;

/** Reads a result and a list of services with the JDK's own classes, and prints a line for each thing read. */
public class ThinReader {
  static DataInputStream in;

  static byte[] bytes() throws IOException {
    int length = in.readInt();
    return length < 0 ? null : in.readNBytes(length);
  }

  static String text() throws IOException {
    byte[] bytes = bytes();
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  static Object value(int type, ZoneId zone) throws IOException {
    if (in.readBoolean()) return "NULL";
    switch (type) {
      case 1: return in.readDouble();
      case 2: return "'" + text() + "'";
      case 3: return Instant.ofEpochMilli(in.readLong()).atZone(zone).toLocalDateTime();
      case 4: return in.readBoolean();
      case 5: return in.readLong();
      case 6: return new BigDecimal(text()).toPlainString();
      case 8: return "x" + HexFormat.of().formatHex(bytes());
      case 9:
        Timestamp at = new Timestamp(in.readLong());
        at.setNanos(in.readInt());
        return at.toInstant();
      default: throw new IOException("Type " + type);
    }
  }

  public static void main(String[] files) throws Exception {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    in = new DataInputStream(new ByteArrayInputStream(new FileInputStream(files[0]).readAllBytes()));
    out.println(in.readUTF());
    for (int i = 0; i < 4; i++) in.readUTF();
    int[] types = new int[in.readInt()];
    StringJoiner names = new StringJoiner(" ");
    ZoneId zone = null;
    for (int i = 0; i < types.length; i++) {
      types[i] = in.readInt();
      if (in.readInt() != 0) throw new IOException("Storage");
      names.add(text());
      in.skipNBytes(8);
      for (int j = 0; j < 6; j++) text();
      in.skipNBytes(5);
      Locale.forLanguageTag(text());
      in.skipNBytes(8);
      text();
      zone = ZoneId.of(text());
      in.readBoolean();
    }
    out.println(names);
    while (in.available() > 0) {
      StringJoiner row = new StringJoiner(" ");
      for (int type : types) row.add(value(type, zone).toString());
      out.println(row);
    }
    NodeList listed = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new File(files[1]))
        .getElementsByTagName("name");
    for (int i = 0; i < listed.getLength(); i++) out.println(listed.item(i).getTextContent());
  }
}
