package samovar;

import java.math.*;
import java.time.*;
import java.time.temporal.IsoFields;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.*;

/** A timestamp is its microseconds since 1970, and a date its days. */
public class Times {
  private static final long SECOND = 1000000L, DAY = 86400L * SECOND;
  private static final long FIRST_DAY = -719162L, LAST_DAY = 2932896L;
  private static final String NO_SUCH_TIME = "there is no such date or time";
  private static final String MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec";
  private static final String WEEKDAYS = "mon tue wed thu fri sat sun";
  private static final Pattern OFFSET = Pattern.compile("([+-])([01]?\\d)(?::?([0-5]\\d)(?::([0-5]\\d))?)?");
  private static final Pattern ISO = Pattern.compile(
    "(?:(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)|(\\d{4})(\\d\\d)(\\d\\d))" +
    "(?:(?:[T ](?:(\\d\\d?)(?::(\\d\\d)(?::(\\d\\d)(?:[.,](\\d+))?)?)?|(\\d\\d)(\\d\\d)(?:(\\d\\d)(?:[.,](\\d+))?)?)" +
    " ?| (?=[+-]))(?:(UTC|GMT)|(Z|[+-][\\d:]+))?)?", Pattern.CASE_INSENSITIVE);
  private static final Map ZONES = new ConcurrentHashMap();

  private static long offset(long at, String zone) {
    if (!ZONES.containsKey(zone)) ZONES.put(zone, ZoneId.of(zone));
    Instant instant = Instant.ofEpochSecond(Math.floorDiv(at, SECOND));
    return ((ZoneId) ZONES.get(zone)).getRules().getOffset(instant).getTotalSeconds() * SECOND;
  }

  public static long toLocal(long at, String zone) {
    return at + offset(at, zone);
  }

  /** A time that the clocks skip or repeat is the later of its two readings. */
  public static long fromLocal(long local, String zone) {
    long after = offset(local + DAY, zone);
    return local - (offset(local - after, zone) == after ? after : offset(local - DAY, zone));
  }

  public static long toDate(long at, String zone) {
    return Math.floorDiv(toLocal(at, zone), DAY);
  }

  public static long ofDate(long days, String zone) {
    return fromLocal(days * DAY, zone);
  }

  private static long checked(long at) {
    if (at >= (FIRST_DAY - 1) * DAY && at < (LAST_DAY + 2) * DAY) return at;
    throw new Fault("timestamp out of range: it is outside the years 0001 to 9999");
  }

  public static long addDays(long date, long days, long sign) {
    long result = date + sign * Math.max(-DAY, Math.min(days, DAY));
    if (result < FIRST_DAY || result > LAST_DAY) throw new Fault("date out of range");
    return result;
  }

  public static long add(long at, long months, long days, long micros, String zone) {
    if (months != 0) {
      long local = toLocal(at, zone), day = Math.floorDiv(local, DAY);
      at = moved(local, LocalDate.ofEpochDay(day).plusMonths(months).toEpochDay() - day, zone);
    }
    if (days != 0) at = moved(toLocal(at, zone), days, zone);
    return checked(Math.addExact(at, micros));
  }

  private static long moved(long local, long days, String zone) {
    return fromLocal(checked(Math.addExact(local, Math.multiplyExact(days, DAY))), zone);
  }

  public static long bin(long size, long at, long origin) {
    return checked(Math.subtractExact(at, Math.floorMod(at - origin, size)));
  }

  /** The unit is so many microseconds, days or months. */
  public static long truncate(long at, long micros, long days, long months, String zone) {
    if (micros > 0) return at - Math.floorMod(toLocal(at, zone), micros);
    LocalDate date = LocalDate.ofEpochDay(toDate(at, zone));
    if (days > 0) return ofDate(date.toEpochDay() - (date.getDayOfWeek().getValue() - 1) % days, zone);
    long count = date.getYear() * 12L + date.getMonthValue() - 1 - (months > 120 ? 12 : 0);
    return ofDate(date.withDayOfMonth(1).minusMonths(Math.floorMod(count, months)).toEpochDay(), zone);
  }

  public static double part(String field, long at, String zone) {
    long local = toLocal(at, zone), time = Math.floorMod(local, DAY), offset = (local - at) / SECOND;
    LocalDate date = LocalDate.ofEpochDay(Math.floorDiv(local, DAY));
    switch (field) {
      case "epoch": return at / 1e6;
      case "microsecond": return time % (60 * SECOND);
      case "millisecond": return time % (60 * SECOND) / 1e3;
      case "second": return time % (60 * SECOND) / 1e6;
      case "minute": return time / (60 * SECOND) % 60;
      case "hour": return time / (3600 * SECOND);
      case "day": return date.getDayOfMonth();
      case "dow": return date.getDayOfWeek().getValue() % 7;
      case "isodow": return date.getDayOfWeek().getValue();
      case "doy": return date.getDayOfYear();
      case "week": return date.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
      case "month": return date.getMonthValue();
      case "quarter": return (date.getMonthValue() + 2) / 3;
      case "year": return date.getYear();
      case "isoyear": return date.get(IsoFields.WEEK_BASED_YEAR);
      case "decade": return date.getYear() / 10;
      case "century": return (date.getYear() + 99) / 100;
      case "millennium": return (date.getYear() + 999) / 1000;
      case "timezone": return offset;
      case "timezone_hour": return offset / 3600;
      case "timezone_minute": return offset / 60 % 60;
      default: throw new IllegalArgumentException(field);
    }
  }

  public static long makeDate(long year, long month, long day) {
    if (!exists(year, month, day)) throw new Fault("there is no date " + year + "-" + month + "-" + day);
    return LocalDate.of((int) year, (int) month, (int) day).toEpochDay();
  }

  private static boolean exists(long year, long month, long day) {
    return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 &&
      day <= YearMonth.of((int) year, (int) month).lengthOfMonth();
  }

  public static String formatDate(long days) {
    return LocalDate.ofEpochDay(days).toString().replace("+", "");
  }

  public static String format(long at) {
    String clock = Texts.pad(String.valueOf(Math.floorMod(at, SECOND)), 6).substring(0, at % 1000 == 0 ? 3 : 6);
    String time = LocalTime.ofSecondOfDay(Math.floorMod(at, DAY) / SECOND).toString();
    return formatDate(Math.floorDiv(at, DAY)) + "T" + time + (time.length() < 8 ? ":00." : ".") + clock + "Z";
  }

  /** The unit is 10^digits microseconds. */
  public static long ofEpoch(String count, long digits) {
    BigDecimal micros = Decimals.read(count).movePointRight((int) digits).setScale(0, RoundingMode.HALF_UP);
    long at = micros.precision() > 18 ? Long.MAX_VALUE : micros.longValue();
    if (at >= (FIRST_DAY - 1) * DAY && at < (LAST_DAY + 2) * DAY) return at;
    throw new Fault("Epoch time " + Fault.quoted(count) + " is outside the years 0001 to 9999; check its unit");
  }

  public static long ofSeconds(double seconds) {
    if (Math.abs(seconds * 1e6) <= 9007199254740991.0) return Math.round(seconds * 1e6);
    return ofEpoch(Numbers.format(seconds), 6L);
  }

  public static String toEpoch(long at, long digits) {
    return BigDecimal.valueOf(at, (int) digits).stripTrailingZeros().toPlainString();
  }

  public static long parse(String text, String zone) {
    return text.length() == 13 && text.matches("\\d+") ? ofEpoch(text, 3L) : readIso(text, zone);
  }

  public static long parseDate(String text) {
    return readIso(text, null);
  }

  /** Without a zone, it gives the date. */
  private static long readIso(String text, String zone) {
    String as = zone == null ? "as a date: " : "as a timestamp: ";
    Matcher match = ISO.matcher(Texts.trim(text));
    if (!match.matches()) throw Fault.unreadable(text, as + "expected ISO 8601, or give a format");
    long year = either(match, 1, 4), month = either(match, 2, 5), day = either(match, 3, 6);
    long hour = either(match, 7, 11), minute = either(match, 8, 12), second = either(match, 9, 13);
    long micros = fraction(match.group(match.start(10) < 0 ? 14 : 10));
    String written = match.group(15) == null ? match.group(16) : "Z";
    boolean isTime = minute < 60 && second <= 60 && (hour < 24 || (hour == 24 && minute + second + micros == 0));
    if (!isTime || !exists(year, month, day) || !isOffset(written)) throw Fault.unreadable(text, as + NO_SUCH_TIME);
    long days = makeDate(year, month, day);
    return zone == null ? days : instant(days, hour * 3600 + minute * 60 + second, written, zone) + micros;
  }

  private static long either(Matcher match, int first, int second) {
    String digits = match.group(match.start(first) < 0 ? second : first);
    return digits == null ? 0L : Long.parseLong(digits);
  }

  private static long fraction(String digits) {
    return digits == null ? 0L : (Long.parseLong((digits + "0000000").substring(0, 7)) + 5) / 10;
  }

  private static boolean isOffset(String text) {
    return text == null || text.equalsIgnoreCase("Z") || OFFSET.matcher(text).matches();
  }

  private static long instant(long days, long seconds, String offset, String zone) {
    long local = days * DAY + seconds * SECOND;
    if (offset == null) return fromLocal(local, zone);
    Matcher match = OFFSET.matcher(offset);
    if (!match.matches()) return local;
    long ahead = (either(match, 2, 2) * 3600 + either(match, 3, 3) * 60 + either(match, 4, 4)) * SECOND;
    return offset.startsWith("-") ? local + ahead : local - ahead;
  }

  /** `pattern` has a group for each of the mask's `letters`, where Y is a year of two digits. "" as a zone asks for the date. */
  public static long parseMasked(String text, String mask, String pattern, String letters, String zone) {
    Matcher match = Masks.matcher(pattern, text);
    String with = "with the format " + Fault.quoted(mask) + ": ", offset = null;
    if (!match.matches() && !match.reset(Texts.trim(text)).matches()) {
      throw Fault.unreadable(text, with + "it does not match");
    }
    long[] read = new long[128];
    Arrays.fill(read, -1L);
    for (int i = 0; i < letters.length(); i++) {
      char letter = letters.charAt(i);
      String found = match.group(i + 1).toLowerCase(Locale.ROOT);
      if (letter == 'X' || letter == 'Z') offset = found;
      else if (letter == 'S') read[letter] = fraction(found);
      else if (letter == 'a') read[letter] = found.equals("pm") ? 1 : 0;
      else if (letter == 'Y') read['y'] = 1970 + (Long.parseLong(found) + 30) % 100;
      else if (Character.isDigit(found.charAt(0))) read[letter] = Long.parseLong(found);
      else read[letter] = (letter == 'M' ? MONTHS : WEEKDAYS).indexOf(found.substring(0, 3)) / 4 + 1;
    }
    long year = or(read['y'], 1970L), month = or(read['M'], 1L), day = or(read['d'], 1L);
    if (!exists(year, month, day) || read['D'] > 366) throw Fault.unreadable(text, with + NO_SUCH_TIME);
    long days = read['D'] < 0 ? makeDate(year, month, day) : makeDate(year, 1L, 1L) + read['D'] - 1;
    long hour = or(read['H'], or(read['h'], 0L) % 12 + 12 * or(read['a'], 0L));
    LocalDate date = LocalDate.ofEpochDay(days);
    boolean agrees = date.getYear() == year && allows(read['M'], date.getMonthValue()) &&
      allows(read['d'], date.getDayOfMonth()) && allows(read['E'], date.getDayOfWeek().getValue()) &&
      allows(read['a'], hour / 12) && read['h'] != 0 && read['h'] <= 12 && hour < 24 && read['m'] < 60 && read['s'] < 60;
    if (!agrees) throw Fault.unreadable(text, with + NO_SUCH_TIME);
    if (zone.isEmpty()) return days;
    if (!isOffset(offset)) throw Fault.unreadable(text, with + "its zone is not an offset");
    return instant(days, hour * 3600 + or(read['m'], 0L) * 60 + or(read['s'], 0L), offset, zone) + or(read['S'], 0L);
  }

  private static long or(long read, long otherwise) {
    return read < 0 ? otherwise : read;
  }

  private static boolean allows(long read, long value) {
    return read < 0 || read == value;
  }
}
