package samovar;

/** What one row's values cause. It has no stack trace, which would make a flood of bad rows costly. */
public class Fault extends RuntimeException {
  Fault(String message) {
    super(message, null, false, false);
  }

  static Fault unreadable(String text, String as) {
    return new Fault("Cannot read " + quoted(text) + " " + as);
  }

  static String quoted(String text) {
    return Json.quote(text.length() > 80 ? text.substring(0, 80) + "\u2026" : text);
  }
}
