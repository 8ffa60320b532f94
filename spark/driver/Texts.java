package samovar;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.shaded.com.google.re2j.Pattern;

/** Text and bytes. Patterns run on the RE2 that comes with Spark, because Java's own may take for ever. */
public class Texts {
  private static final int MAX_LENGTH = 16000000, MAX_PATTERNS = 1000;
  private static final Map PATTERNS = new ConcurrentHashMap();

  private static boolean isSpace(char c) {
    return (c >= 9 && c <= 13) || c == 0xfeff || Character.isSpaceChar(c);
  }

  public static String trim(String text) {
    int start = 0, end = text.length();
    while (start < end && isSpace(text.charAt(start))) start++;
    while (start < end && isSpace(text.charAt(end - 1))) end--;
    return text.substring(start, end);
  }

  static String pad(String digits, int width) {
    return repeat("0", (long) (width - digits.length())) + digits;
  }

  public static boolean matches(String text, String regex) {
    Pattern pattern = (Pattern) PATTERNS.get(regex);
    if (pattern == null) {
      if (PATTERNS.size() > MAX_PATTERNS) PATTERNS.clear();
      pattern = Pattern.compile(regex);
      PATTERNS.put(regex, pattern);
    }
    return pattern.matcher(text).matches();
  }

  public static boolean like(String text, String pattern, String singles) {
    StringBuilder regex = new StringBuilder("(?s)");
    for (int at = 0; at < pattern.length();) {
      boolean escaped = pattern.charAt(at) == '\\';
      if (escaped && ++at == pattern.length()) {
        throw new Fault("the LIKE pattern " + Fault.quoted(pattern) + " ends with a lone backslash");
      }
      int c = pattern.codePointAt(at);
      at += Character.charCount(c);
      if (!escaped && c == '%') regex.append(".*");
      else if (!escaped && singles.indexOf(c) >= 0) regex.append(".");
      else regex.append("\\x{" + Integer.toHexString(c) + "}");
    }
    return matches(text, regex.toString());
  }

  private static long count(String text) {
    return text.codePointCount(0, text.length());
  }

  private static int offset(String text, long characters) {
    return text.offsetByCodePoints(0, (int) Math.max(0L, Math.min(characters, count(text))));
  }

  public static String left(String text, long n) {
    return text.substring(0, offset(text, n < 0 ? count(text) + n : n));
  }

  public static String right(String text, long n) {
    return text.substring(offset(text, n < 0 ? -Math.max(n, -Long.MAX_VALUE) : count(text) - n));
  }

  public static String from(String text, long start) {
    return text.substring(offset(text, Math.max(start, 1L) - 1));
  }

  public static String substring(String text, long start, long n) {
    if (n < 0) throw new Fault("a substring's length cannot be negative");
    long end = start > 0 && start + n < 0 ? Long.MAX_VALUE : start + n;
    return from(text.substring(0, offset(text, Math.max(end, 1L) - 1)), start);
  }

  public static long position(String text, String part) {
    int at = text.indexOf(part);
    return at < 0 ? 0L : text.codePointCount(0, at) + 1L;
  }

  public static String[] split(String text, String separator) {
    return separator.isEmpty() ? new String[] { text } : text.split(java.util.regex.Pattern.quote(separator), -1);
  }

  public static String splitPart(String text, String separator, long position) {
    if (position == 0) throw new Fault("split_part counts from 1, so the position cannot be 0");
    String[] parts = split(text, separator);
    long at = position > 0 ? position - 1 : parts.length + position;
    return at >= 0 && at < parts.length ? parts[(int) at] : "";
  }

  public static String repeat(String text, long times) {
    if (times <= 0 || text.isEmpty()) return "";
    if (times > MAX_LENGTH / text.length()) throw new Fault("a text may have at most " + MAX_LENGTH + " characters");
    return text.repeat((int) times);
  }

  public static String fill(String text, long length, String filler, boolean before) {
    if (length <= count(text) || filler.isEmpty()) return left(text, Math.max(length, 0L));
    long missing = length - count(text);
    String added = left(repeat(filler, (missing - 1) / count(filler) + 1), missing);
    return before ? added + text : text + added;
  }

  /** One character at a time, and only where that keeps the length. */
  public static String upper(String text) {
    String whole = text.toUpperCase(Locale.ROOT);
    if (whole.length() == text.length()) return whole;
    StringBuilder result = new StringBuilder();
    for (int at = 0; at < text.length(); at = result.length()) {
      String one = text.substring(at, text.offsetByCodePoints(at, 1)), capital = one.toUpperCase(Locale.ROOT);
      result.append(capital.length() == one.length() ? capital : one);
    }
    return result.toString();
  }

  public static String lower(String text) {
    return text.replace('\u03a3', '\u03c3').replace('\u0130', 'i').toLowerCase(Locale.ROOT);
  }

  public static String character(long code) {
    boolean exists = code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    if (!exists) throw new Fault(code + " is not the code point of a character");
    return new String(Character.toChars((int) code));
  }

  public static byte[] parseBinary(String text) {
    if (!text.startsWith("\\x")) return text.getBytes(StandardCharsets.UTF_8);
    try {
      return HexFormat.of().parseHex(text.substring(2));
    } catch (IllegalArgumentException notHex) {
      throw Fault.unreadable(text, "as hexadecimal");
    }
  }

  public static byte[] parseBase64(String text) {
    try {
      return Base64.getDecoder().decode(text.replaceAll("[\\t\\n\\f\\r ]", ""));
    } catch (IllegalArgumentException notBase64) {
      throw Fault.unreadable(text, "as base64");
    }
  }

  /** Bytes that sort the other way round. */
  public static byte[] descending(byte[] bytes) {
    ByteArrayOutputStream result = new ByteArrayOutputStream();
    for (byte each : bytes) {
      result.write(~each);
      if (each == 0) result.write(0);
    }
    result.write(255);
    result.write(255);
    return result.toByteArray();
  }
}
