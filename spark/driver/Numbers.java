package samovar;

import com.fasterxml.jackson.core.io.schubfach.DoubleToDecimal;
import java.math.*;
import java.util.regex.Pattern;

/** Integers, floats and booleans. */
public class Numbers {
  private static final Pattern DIGITS = Pattern.compile("[+-]?\\d++"), NOT_ZERO = Pattern.compile("^[^eE1-9]*+[1-9]");

  public static long parseInteger(String text) {
    String digits = Texts.trim(text);
    if (!DIGITS.matcher(digits).matches()) throw Fault.unreadable(text, "as an integer");
    try {
      return Long.parseLong(digits);
    } catch (NumberFormatException tooLarge) {
      throw new Fault("Integer " + Fault.quoted(text) + " is out of the 64-bit range");
    }
  }

  /** Reads 1.0 and 1e3 too, and refuses to round. */
  public static long parseWhole(String text) {
    boolean isPlain = text.indexOf('.') < 0 && text.indexOf('e') < 0 && text.indexOf('E') < 0;
    if (isPlain || !Decimals.NUMERAL.matcher(Texts.trim(text)).matches()) return parseInteger(text);
    if (Math.abs(Double.parseDouble(Texts.trim(text))) > 9223372036854775808.0) {
      throw new Fault("Integer " + Fault.quoted(text) + " is out of the 64-bit range");
    }
    BigDecimal value = Decimals.read(text).stripTrailingZeros();
    if (value.scale() > 0) throw Fault.unreadable(text, "as an integer: it has a fraction");
    return value.longValueExact();
  }

  public static double parseNumber(String text) {
    String numeral = Texts.trim(text);
    if (Decimals.NUMERAL.matcher(numeral).matches()) {
      double value = Double.parseDouble(numeral);
      if (Double.isFinite(value) && (value != 0 || !NOT_ZERO.matcher(numeral).find())) return value;
      throw new Fault(Fault.quoted(text) + " is out of range for a number");
    }
    if (numeral.matches("(?i)[+-]?nan")) return Double.NaN;
    if (!numeral.matches("(?i)[+-]?inf(inity)?")) throw Fault.unreadable(text, "as a number");
    return numeral.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
  }

  /** A number in JSON, where one that is too large is infinite. */
  public static double parseNumeral(String numeral) {
    return Double.parseDouble(numeral);
  }

  public static boolean parseBoolean(String text) {
    String word = Texts.trim(text);
    if (word.matches("(?i)t|tr|tru|true|y|ye|yes|on|1")) return true;
    if (word.matches("(?i)f|fa|fal|fals|false|n|no|of|off|0")) return false;
    throw Fault.unreadable(text, "as a boolean");
  }

  /** The fewest digits that read back the same, which Java's own has only from version 19. */
  static BigDecimal shortest(double value) {
    BigDecimal digits = new BigDecimal(DoubleToDecimal.toString(value)), one = digits.round(new MathContext(1));
    return (one.doubleValue() == value ? one : digits).stripTrailingZeros();
  }

  /** Without an exponent from `least` up to `most`. */
  private static String written(double value, double least, double most, int exponentDigits) {
    if (!Double.isFinite(value)) return String.valueOf(value);
    BigDecimal digits = shortest(value);
    if (value == 0 || (Math.abs(value) >= least && Math.abs(value) < most)) return digits.toPlainString();
    int exponent = digits.precision() - digits.scale() - 1;
    String size = Texts.pad(String.valueOf(Math.abs(exponent)), Math.abs(exponent) < 10 ? exponentDigits : 0);
    return digits.scaleByPowerOfTen(-exponent).toPlainString() + (exponent < 0 ? "e-" : "e+") + size;
  }

  public static String plain(double value) {
    return written(value, 1e-6, 1e21, 1);
  }

  public static String format(double value) {
    return value == 0 && 1 / value < 0 ? "-0" : written(value, 1e-4, 1e15, 2);
  }

  public static long toInteger(double value) {
    if (!Double.isFinite(value)) throw new Fault("Cannot convert " + value + " to an integer");
    return new BigDecimal(Math.rint(value)).longValueExact();
  }

  public static long quotient(long a, long b) {
    if (b == 0) throw new Fault("Division by zero");
    return b == -1 ? Math.negateExact(a) : a / b;
  }

  private static double checked(double result, double a, double b) {
    if (!Double.isFinite(a) || !Double.isFinite(b)) return result;
    if (result == 0 && a != 0 && b != 0) throw new Fault("number out of range: underflow");
    if (!Double.isFinite(result)) throw new Fault("number out of range: overflow");
    return result;
  }

  public static double divide(double a, double b) {
    if (b == 0 && !Double.isNaN(a)) throw new Fault("division by zero");
    return checked(a / b, a, b);
  }

  public static double modulo(double a, double b) {
    if (b == 0) return divide(a, b);
    double rest = a % b;
    return rest == 0 ? 0.0 : rest;
  }

  /** Rounds the number as it is written, so 2.675 gives 2.68. */
  public static double round(double value, long digits, String mode) {
    if (!Double.isFinite(value)) return value;
    return checked(Double.parseDouble(Decimals.round(shortest(value).toPlainString(), digits, mode)), value, 0.0);
  }

  public static double power(double base, double exponent) {
    if (base == 1 || (base == -1 && Double.isInfinite(exponent))) return 1.0;
    if (base == 0 && exponent < 0) throw new Fault("zero raised to a negative power is undefined");
    if (base < 0 && Double.isFinite(exponent) && exponent != Math.rint(exponent)) {
      throw new Fault("a negative number raised to a fractional power is not real");
    }
    return checked(StrictMath.pow(base, exponent), base, exponent);
  }

  public static double apply(String name, double x) {
    double result = unchecked(name, x);
    if (Double.isNaN(result) && !Double.isNaN(x)) throw new Fault(format(x) + " is out of range for " + name);
    return result;
  }

  private static double unchecked(String name, double x) {
    switch (name) {
      case "floor": return Math.floor(x);
      case "ceil": return Math.ceil(x);
      case "trunc": return x < 0 ? Math.ceil(x) : Math.floor(x);
      case "sqrt": return Math.sqrt(x);
      case "cbrt": return StrictMath.cbrt(x);
      case "exp": return checked(StrictMath.exp(x), x, 1.0);
      case "ln": return x == 0 ? Double.NaN : StrictMath.log(x);
      case "log10": return x == 0 ? Double.NaN : StrictMath.log10(x);
      case "degrees": return checked(x / (Math.PI / 180), x, 1.0);
      case "radians": return checked(x * (Math.PI / 180), x, 1.0);
      case "sin": return StrictMath.sin(x);
      case "cos": return StrictMath.cos(x);
      case "tan": return StrictMath.tan(x);
      case "asin": return StrictMath.asin(x);
      case "acos": return StrictMath.acos(x);
      case "atan": return StrictMath.atan(x);
      default: throw new IllegalArgumentException(name);
    }
  }
}
