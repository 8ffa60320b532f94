package samovar;

import java.math.*;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.*;

/** Number masks, which the printer has taken apart. */
public class Masks {
  private static final Map PATTERNS = new ConcurrentHashMap();

  static Matcher matcher(String pattern, String text) {
    if (!PATTERNS.containsKey(pattern)) PATTERNS.put(pattern, Pattern.compile(pattern, Pattern.CASE_INSENSITIVE));
    return ((Pattern) PATTERNS.get(pattern)).matcher(text);
  }

  public static String parseNumber(
    String text, String how, String digits, long shift, String prefix, String suffix, String minus, String minusSuffix
  ) {
    for (String tried : new String[] { text, Texts.trim(text) }) {
      String size = between(tried, prefix, suffix, digits, shift);
      if (size == null) size = between(tried, prefix + "+", suffix, digits, shift);
      if (size != null) return size;
      size = between(tried, minus, minusSuffix, digits, shift);
      if (size != null) return "-" + size;
      if (tried.equals("NaN")) return tried;
    }
    throw Fault.unreadable(text, "as a number with " + how);
  }

  private static String between(String text, String prefix, String suffix, String digits, long shift) {
    if (!text.startsWith(prefix) || !text.substring(prefix.length()).endsWith(suffix)) return null;
    String inner = text.substring(prefix.length(), text.length() - suffix.length());
    Matcher match = matcher(digits, inner);
    if (!match.matches()) return inner.equals("\u221e") ? "Infinity" : null;
    String whole = match.group(1).replaceAll("\\D", ""), fraction = match.group(2) == null ? "" : match.group(2);
    if (whole.isEmpty() && fraction.isEmpty()) return null;
    long power = (match.group(3) == null ? 0L : Long.parseLong(match.group(3))) - shift;
    return (whole.isEmpty() ? "0" : whole) + (fraction.isEmpty() ? "" : "." + fraction) + (power == 0 ? "" : "e" + power);
  }

  /** A `most` below zero keeps the value's own decimals. */
  public static String formatNumber(
    Object value, long shift, long minWhole, long least, long most, long groupSize, String group, String point,
    String barePoint, String prefix, String suffix, String minus, String minusSuffix
  ) {
    if (value == null) return null;
    BigDecimal size, exact;
    boolean isNegative;
    if (value instanceof Double) {
      double number = ((Double) value).doubleValue(), scaled = Math.abs(number) * Math.pow(10.0, (double) shift);
      isNegative = number < 0 || 1 / number < 0;
      if (Double.isNaN(number)) return "NaN";
      if (Double.isInfinite(number)) return isNegative ? minus + "\u221e" + minusSuffix : prefix + "\u221e" + suffix;
      size = Double.isFinite(scaled) ? Numbers.shortest(scaled) : Numbers.shortest(number).abs().movePointRight((int) shift);
      exact = Double.isFinite(scaled) ? new BigDecimal(scaled) : size;
    } else {
      isNegative = ((String) value).startsWith("-");
      size = exact = new BigDecimal((String) value).abs().movePointRight((int) shift);
    }
    if (most < 0) least = most = Math.max(size.scale(), 0);
    // A float's exact value settles what its shortest digits show as a tie.
    int side = exact.compareTo(size);
    RoundingMode mode = side == 0 ? RoundingMode.HALF_EVEN : side > 0 ? RoundingMode.HALF_UP : RoundingMode.HALF_DOWN;
    String[] parts = (size.setScale((int) most, mode).stripTrailingZeros().toPlainString() + ".").split("\\.", -1);
    String fraction = parts[1] + Texts.repeat("0", least - parts[1].length());
    StringBuilder whole = new StringBuilder(Texts.pad(parts[0].equals("0") ? "" : parts[0], (int) minWhole));
    if (whole.length() == 0 && fraction.isEmpty()) whole.append('0');
    for (long at = whole.length() - groupSize; groupSize > 0 && at > 0; at -= groupSize) whole.insert((int) at, group);
    String digits = whole.toString() + (fraction.isEmpty() ? barePoint : point) + fraction;
    return isNegative ? minus + digits + minusSuffix : prefix + digits + suffix;
  }
}
