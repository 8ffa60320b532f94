package samovar;

import com.fasterxml.jackson.core.*;
import java.io.IOException;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.*;

/** Spark's own JSON functions are lenient, and lose a number's digits or whether it stood in quotes. */
public class Json {
  private static final int MAX_DEPTH = 500;
  private static final JsonFactory FACTORY = new JsonFactory().setStreamReadConstraints(
    StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).maxNumberLength(Integer.MAX_VALUE)
      .maxStringLength(Integer.MAX_VALUE).maxNameLength(Integer.MAX_VALUE).build());
  private static final Map LAYOUTS = new ConcurrentHashMap();

  /** A value, with its text as written; of a string, its content. */
  static class Node {
    JsonToken kind;
    String source;
    int start, end;
    List keys, items;

    String text() {
      return items == null ? source : source.substring(start, end);
    }

    Node item(int at) {
      return (Node) items.get(at);
    }

    /** The last of equal keys wins. */
    Node member(String key) {
      int at = keys == null ? -1 : keys.lastIndexOf(key);
      return at < 0 ? null : item(at);
    }

    Node reach(Node path) {
      Node node = this;
      for (int i = 0; node != null && i < path.items.size(); i++) {
        Node segment = path.item(i);
        if (segment.kind == JsonToken.VALUE_STRING) node = node.member(segment.source);
        else {
          int at = Integer.parseInt(segment.source);
          node = node.kind == JsonToken.START_ARRAY && at < node.items.size() ? node.item(at) : null;
        }
      }
      return node;
    }

    boolean is(String flag) {
      return member(flag).kind == JsonToken.VALUE_TRUE;
    }
  }

  private static Node parse(String text) {
    try {
      JsonParser parser = FACTORY.createParser(text.toCharArray());
      try {
        if (parser.nextToken() == null) throw new Fault("Invalid JSON: the message is empty");
        Node document = read(parser, text);
        if (parser.nextToken() != null) throw new Fault("Invalid JSON: more follows its end");
        return document;
      } finally {
        parser.close();
      }
    } catch (IOException fault) {
      throw new Fault("Invalid JSON: " + fault.getMessage().split("\\n| \\(|: ")[0]);
    }
  }

  private static Node read(JsonParser parser, String text) throws IOException {
    Node node = new Node();
    node.kind = parser.currentToken();
    node.source = node.kind.isStructStart() ? text : parser.getText();
    if (!node.kind.isStructStart()) return node;
    node.start = (int) parser.currentTokenLocation().getCharOffset();
    node.items = new ArrayList();
    if (node.kind == JsonToken.START_OBJECT) node.keys = new ArrayList();
    while (!parser.nextToken().isStructEnd()) {
      if (parser.currentToken() == JsonToken.FIELD_NAME) node.keys.add(parser.currentName());
      else node.items.add(read(parser, text));
    }
    node.end = (int) parser.currentLocation().getCharOffset();
    return node;
  }

  /** A message's rows, each a NULL and then its fields; or one row that begins with why it is rejected. */
  public static Object[] rows(String layoutText, Object message) {
    if (!LAYOUTS.containsKey(layoutText)) LAYOUTS.put(layoutText, parse(layoutText));
    Node layout = (Node) LAYOUTS.get(layoutText);
    Object[] blank = new Object[1 + layout.member("fields").items.size()];
    try {
      if (message == null && layout.member("each") != null) throw new Fault("The message is NULL");
      if (message != null) return rowsOf(layout, parse(textOf(message))).toArray();
    } catch (Fault fault) {
      blank[0] = fault.getMessage();
    }
    return new Object[] { RowFactory.create(blank) };
  }

  private static String textOf(Object message) {
    String text = message instanceof String ? (String) message : Records.decode((byte[]) message);
    if (text == null) throw new Fault("The message is not valid UTF-8");
    return text.startsWith("\ufeff") ? text.substring(1) : text;
  }

  private static List rowsOf(Node layout, Node message) {
    List rows = new ArrayList();
    Node each = layout.member("each");
    boolean splits = message.kind == JsonToken.START_ARRAY && layout.is("splitsArrays");
    List documents = splits ? message.items : Collections.singletonList(message);
    for (Object one : documents) {
      Node document = (Node) one, array = each == null ? null : document.reach(each);
      if (each == null) rows.add(rowOf(layout, document, document));
      else if (array != null && array.kind == JsonToken.START_ARRAY) {
        for (Object item : array.items) rows.add(rowOf(layout, document, (Node) item));
      } else throw new Fault("There is no array at " + Fault.quoted(layout.member("eachPath").source) + " in the JSON");
    }
    return rows;
  }

  private static Row rowOf(Node layout, Node document, Node item) {
    if (item.keys == null && !layout.is("takesScalars") && !(item.items != null && layout.is("takesArrays"))) {
      throw new Fault("Expected a JSON object but found " + Fault.quoted(item.text()));
    }
    Node fields = layout.member("fields");
    Object[] cells = new Object[1 + fields.items.size()];
    for (int i = 1; i < cells.length; i++) {
      Node field = fields.item(i - 1), value = (field.is("absolute") ? document : item).reach(field.member("path"));
      try {
        if (value != null && value.kind != JsonToken.VALUE_NULL) cells[i] = cellOf(field, value);
      } catch (Fault fault) {
        throw new Fault("Field " + Fault.quoted(field.member("name").source) + ": " + fault.getMessage());
      }
    }
    return RowFactory.create(cells);
  }

  /** For each kind of value that it takes, the field has the calls that read it: a name, then further operands. */
  private static Object cellOf(Node field, Node value) {
    JsonToken kind = value.kind;
    Node calls = field.member(
      value.items != null ? "nested" : kind.isNumeric() ? "numeral" : kind.isBoolean() ? "boolean" : "string");
    if (calls == null) throw Fault.unreadable(value.text(), "as " + field.member("type").source);
    Object cell = value.text();
    for (Object each : calls.items) {
      Node call = (Node) each;
      Object[] operands = new Object[call.items.size()];
      operands[0] = cell;
      for (int i = 1; i < operands.length; i++) {
        Node operand = call.item(i);
        operands[i] = operand.kind.isNumeric() ? (Object) Long.valueOf(operand.source) : (Object) operand.source;
      }
      cell = Call.invoke(call.item(0).source, operands);
    }
    return cell;
  }

  /** The operator ->>. */
  public static String extract(String json, Object step) {
    if (step == null) return null;
    Node document = parse(json), found = null;
    if (step instanceof String) found = document.member((String) step);
    else if (document.kind == JsonToken.START_ARRAY) {
      long at = ((Long) step).longValue(), size = document.items.size();
      if (at >= -size && at < size) found = document.item((int) (at < 0 ? size + at : at));
    }
    return found == null || found.kind == JsonToken.VALUE_NULL ? null : found.text();
  }

  public static String quote(String text) {
    StringBuilder json = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      int escape = "\"\\\b\f\n\r\t".indexOf(c);
      if (escape >= 0) json.append('\\').append("\"\\bfnrt".charAt(escape));
      else if (c < ' ') json.append("\\u" + Texts.pad(Integer.toHexString(c), 4));
      else json.append(c);
    }
    return json.append('"').toString();
  }

  public static String ofNumber(double value) {
    return Double.isFinite(value) ? Numbers.plain(value) : quote(String.valueOf(value));
  }
}
