package samovar;

import java.math.*;
import java.util.regex.Pattern;

/** A decimal is its text, since Spark's have 38 digits and one scale for a whole column. */
public class Decimals {
  static final Pattern NUMERAL = Pattern.compile("[+-]?(?=\\.?\\d)\\d*+(?:\\.\\d*+)?(?:[eE][+-]?\\d++)?");
  private static final int MAX_WHOLE_DIGITS = 131072, MAX_SCALE = 16383, MAX_ROUNDING = 2000;

  static BigDecimal read(String text) {
    String numeral = Texts.trim(text);
    if (!NUMERAL.matcher(numeral).matches()) throw Fault.unreadable(text, "as a decimal");
    try {
      return checked(new BigDecimal(numeral));
    } catch (NumberFormatException exponentTooLarge) {
      throw tooManyDigits();
    }
  }

  private static BigDecimal checked(BigDecimal value) {
    if (value.scale() > MAX_SCALE || (long) value.precision() - value.scale() > MAX_WHOLE_DIGITS) throw tooManyDigits();
    return value.scale() < 0 ? value.setScale(0) : value;
  }

  private static Fault tooManyDigits() {
    return new Fault("A decimal may have at most 131072 digits before the point and 16383 after it");
  }

  private static String text(BigDecimal value) {
    return checked(value).toPlainString();
  }

  private static BigDecimal divisor(String text) {
    BigDecimal value = new BigDecimal(text);
    if (value.signum() == 0) throw new Fault("Division by zero");
    return value;
  }

  public static String parse(String text) {
    return read(text).toPlainString();
  }

  /** Equal for equal values, and in their order. */
  public static String key(String decimal) {
    BigDecimal value = new BigDecimal(decimal).stripTrailingZeros();
    if (value.signum() == 0) return "1";
    String size = String.valueOf(500000 + value.precision() - value.scale()) + value.unscaledValue().abs().toString();
    if (value.signum() > 0) return "2" + size;
    char[] digits = size.toCharArray();
    for (int i = 0; i < digits.length; i++) digits[i] = (char) ('0' + '9' - digits[i]);
    return "0" + new String(digits) + "~";
  }

  public static String plus(String a, String b) {
    return text(new BigDecimal(a).add(new BigDecimal(b)));
  }

  public static String minus(String a, String b) {
    return text(new BigDecimal(a).subtract(new BigDecimal(b)));
  }

  public static String times(String a, String b) {
    BigDecimal product = new BigDecimal(a).multiply(new BigDecimal(b));
    return text(product.setScale(Math.min(product.scale(), MAX_SCALE), RoundingMode.HALF_UP));
  }

  /** The scale follows from each operand's first digit in base 10,000, as in PostgreSQL. */
  public static String divide(String a, String b) {
    BigDecimal x = new BigDecimal(a), y = divisor(b);
    int weight = weight(x) - weight(y) - (leadingDigit(x) <= leadingDigit(y) ? 1 : 0);
    int scale = Math.min(Math.max(16 - 4 * weight, Math.max(x.scale(), y.scale())), 1000);
    return text(x.divide(y, scale, RoundingMode.HALF_UP));
  }

  private static int weight(BigDecimal value) {
    return value.signum() == 0 ? 0 : Math.floorDiv(value.precision() - value.scale() - 1, 4);
  }

  private static int leadingDigit(BigDecimal value) {
    return value.abs().movePointLeft(4 * weight(value)).intValue();
  }

  public static String modulo(String a, String b) {
    BigDecimal x = new BigDecimal(a), y = divisor(b);
    return text(x.remainder(y).setScale(Math.max(x.scale(), y.scale())));
  }

  public static String div(String a, String b) {
    return text(new BigDecimal(a).divide(divisor(b), 0, RoundingMode.DOWN));
  }

  public static String negate(String a) {
    return text(new BigDecimal(a).negate());
  }

  public static String abs(String a) {
    return text(new BigDecimal(a).abs());
  }

  public static String sign(String a) {
    return String.valueOf(new BigDecimal(a).signum());
  }

  public static String round(String a, long digits, String mode) {
    int scale = (int) Math.max((long) -MAX_ROUNDING, Math.min(digits, (long) MAX_ROUNDING));
    return text(new BigDecimal(a).setScale(scale, RoundingMode.valueOf(mode)));
  }

  public static String fit(String a, long precision, long scale) {
    BigDecimal value = new BigDecimal(round(a, scale, "HALF_UP"));
    if (value.signum() == 0 || value.precision() - value.scale() <= precision - scale) return text(value);
    throw new Fault(a + " does not fit numeric(" + precision + ", " + scale + ")");
  }

  public static long toInteger(String a) {
    return new BigDecimal(a).setScale(0, RoundingMode.HALF_UP).longValueExact();
  }

  public static String ofNumber(double value) {
    if (!Double.isFinite(value)) throw Fault.unreadable(String.valueOf(value), "as a decimal");
    return text(new BigDecimal(value).round(new MathContext(15, RoundingMode.HALF_UP)).stripTrailingZeros());
  }
}
