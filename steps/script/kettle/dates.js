// Runs inside QuickJS. Moves JavaScript's dates to the project's time zone, and adds Java's.
(function (shared) {
  "use strict";
  const { Date: HostDate, Math, Number, Object, String } = globalThis, { ask, plan: { timeZone, dialect } } = shared;
  const proto = HostDate.prototype;

  const offsetAt = (ms) => timeZone === "UTC" || Number.isNaN(ms) ? 0 : ask("offset", ms, timeZone);
  const fromLocal = (ms) => timeZone === "UTC" || Number.isNaN(ms) ? ms : ask("fromLocal", ms, timeZone);
  /** A date whose UTC fields are what the zone's clocks show. */
  const clockAt = (ms) => new HostDate(ms + offsetAt(ms));
  const textAt = (ms, mask) => Number.isNaN(ms) ? "Invalid Date" : ask("dateText", ms, mask, timeZone);

  const methods = {
    getTimezoneOffset() {
      return 0 - offsetAt(this.getTime()) / 60000;
    },
    getYear() {
      return clockAt(this.getTime()).getUTCFullYear() - 1900;
    },
    setYear(year) {
      return this.setFullYear(year >= 0 && year < 100 ? year + 1900 : year);
    },
  };
  for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    methods[`get${part}`] = function () {
      return clockAt(this.getTime())[`getUTC${part}`]();
    };
    if (part === "Day") continue;
    methods[`set${part}`] = function (...values) {
      return this.setTime(fromLocal(clockAt(this.getTime())[`setUTC${part}`](...values)));
    };
  }
  const DAY = "EEE MMM dd yyyy", TIME = "HH:mm:ss 'GMT'Z (zzz)";
  for (const [name, mask] of [["toString", `${DAY} ${TIME}`], ["toDateString", DAY], ["toTimeString", TIME]]) {
    methods[name] = function () {
      return textAt(this.getTime(), mask).replace("+0000", "-0000");
    };
  }
  for (const [name, value] of Object.entries(methods)) Object.defineProperty(proto, name, { value, writable: true });

  function parse(given) {
    const text = String(given).trim();
    if (/^\d{4}(-\d\d){0,2}$/.test(text)) return HostDate.parse(text);
    if (/^\d{4}-\d\d-\d\dT[\d:.]+$/.test(text)) {
      const ms = HostDate.parse(`${text}Z`);
      return dialect === "hop" ? fromLocal(ms) : ms;
    }
    if (/^\d+[-.]\d+[-.]\d+( |$)/.test(text)) return NaN;
    const hasZone = /\dZ$|\b(GMT|UTC?|[ECMP][SD]T)\b|:\d\d(\.\d+)? ?[+-]\d/i.test(text);
    return hasZone ? HostDate.parse(text) : fromLocal(HostDate.parse(`${text} UTC`));
  }

  function ZonedDate(...parts) {
    if (!new.target) return new HostDate().toString();
    if (parts.length !== 1) return parts.length ? new HostDate(fromLocal(HostDate.UTC(...parts))) : new HostDate();
    const [only] = parts;
    // Kettle reads Java's date from its text, which has no milliseconds.
    if (only instanceof JavaDate) return new HostDate(Math.floor(only.getTime() / 1000) * 1000);
    return new HostDate(typeof only === "string" || only instanceof String ? parse(only) : only);
  }
  globalThis.Date = Object.assign(ZonedDate, { prototype: proto, now: HostDate.now, UTC: HostDate.UTC, parse });
  proto.constructor = ZonedDate;

  /** `java.util.Date`, which is what a field holds. */
  class JavaDate {
    #date;
    constructor(ms, microseconds = 0) {
      this.#date = new HostDate(ms);
      this.microseconds = microseconds;
    }
    static {
      for (const part of ["Time", "Month", "Date", "Hours", "Minutes", "Seconds"]) {
        this.prototype[`set${part}`] = function (value) {
          this.#date[`set${part}`](value);
        };
      }
      for (const part of ["Time", "Year", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "TimezoneOffset"]) {
        this.prototype[`get${part}`] = function () {
          return this.#date[`get${part}`]();
        };
      }
    }
    setYear(year) {
      this.#date.setFullYear(year + 1900);
    }
    compareTo(other) {
      return Math.sign(this.getTime() - millisOf(other));
    }
    before(other) {
      return this.compareTo(other) < 0;
    }
    after(other) {
      return this.compareTo(other) > 0;
    }
    equals(other) {
      return isDate(other) && this.compareTo(other) === 0;
    }
    clone() {
      return new JavaDate(this.getTime(), this.microseconds);
    }
    toString() {
      return textAt(this.getTime(), "EEE MMM dd HH:mm:ss zzz yyyy");
    }
  }

  const isDate = (value) => value instanceof HostDate || value instanceof JavaDate;
  function millisOf(value) {
    if (!isDate(value)) throw new TypeError(`${value} is not a date`);
    // Java makes 0 of an invalid date.
    return value.getTime() || 0;
  }

  Object.assign(shared, { JavaDate, isDate, millisOf, clockAt, fromLocal });
});
