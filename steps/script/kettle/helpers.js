// Runs inside QuickJS. Kettle's functions for text, numbers, dates, variables and the log.
(function (shared) {
  "use strict";
  const { Date, Error, Map, Math, Number, Object, String } = globalThis;
  const { ask, JavaDate, isDate, millisOf, clockAt, fromLocal, javaString, substring, console, NUMBER_MASK } = shared;
  const { timeZone, dialect, variables } = shared.plan;
  const DAY_MS = 86_400_000;

  /** With NULL among its first operands, the function gives `otherwise`. */
  const unlessNull = (count, work, otherwise = null) => (...operands) => {
    const first = operands.slice(0, count);
    return first.includes(null) ? otherwise : first.includes(undefined) ? undefined : work(...operands);
  };
  const ofText = (work) => unlessNull(1, (text, ...rest) => work(String(text), ...rest));
  const clockOf = (date) => clockAt(millisOf(date));
  const dateAt = (clock) => new JavaDate(fromLocal(clock.getTime()));
  const ofClock = (work, otherwise = NaN) => unlessNull(1, (date, ...rest) => work(clockOf(date), ...rest), otherwise);
  const isWorking = (clock) => clock.getUTCDay() % 6 !== 0;
  const dayOfYear = (clock) => Math.floor((clock - Date.UTC(clock.getUTCFullYear(), 0)) / DAY_MS) + 1;

  const padding = (join) =>
    unlessNull(3, (text, filler, size) => {
      const missing = Math.max(Math.trunc(size) - String(text).length, 0) || 0;
      return join(String(text), missing ? String(filler).repeat(Math.ceil(missing / String(filler).length)) : "");
    });

  function maskIn(mask, language = "en") {
    const hasWords = /MMM|[EaGzwWYu]/.test(String(mask).replace(/'[^']*'/g, ""));
    if (hasWords && String(language).toLowerCase() !== "en") {
      throw new Error(`The language ${language} is not supported`);
    }
    return String(mask);
  }

  const MILLIS = new Map([["ms", 1], ["ss", 1000], ["mi", 60_000], ["hh", 3_600_000]]);

  function dateAdd(date, given, amount) {
    const unit = String(given).toLowerCase(), count = Math.trunc(amount) || 0, clock = clockOf(date);
    const addDays = (days) => clock.setUTCDate(clock.getUTCDate() + days);
    if (MILLIS.has(unit)) {
      return new JavaDate(millisOf(date) + (unit === "ms" && dialect !== "hop" ? 0 : count * MILLIS.get(unit)));
    }
    if (unit === "y" || unit === "m") {
      const day = clock.getUTCDate();
      clock.setUTCMonth(clock.getUTCMonth() + count * (unit === "y" ? 12 : 1) + 1, 0);
      clock.setUTCDate(Math.min(day, clock.getUTCDate()));
    } else if (unit === "d" || unit === "w") addDays(count * (unit === "w" ? 7 : 1));
    else if (unit === "wd") { for (let left = count; left > 0; left -= isWorking(clock) ? 1 : 0) addDays(1); }
    return dateAt(clock);
  }

  function dateDiff(from, to, given) {
    const unit = String(given).toLowerCase(), start = clockOf(from), end = clockOf(to);
    const years = end.getUTCFullYear() - start.getUTCFullYear();
    if (unit === "y") return years;
    if (unit === "m") return years * 12 + end.getUTCMonth() - start.getUTCMonth();
    if (unit !== "wd") {
      const size = unit === "ms" && dialect !== "hop" ? DAY_MS : MILLIS.get(unit) ?? DAY_MS * (unit === "w" ? 7 : 1);
      return Math.trunc((end - start) / size) + 0 || 0;
    }
    let count = 0;
    for (const step = end < start ? 1 : -1; (start - end) * step > 0; end.setUTCDate(end.getUTCDate() + step)) {
      if (isWorking(end)) count++;
    }
    return count;
  }

  const TRUNCATIONS = [["Milliseconds", 0], ["Seconds", 0], ["Minutes", 0], ["Hours", 0], ["Date", 1], ["Month", 0]];
  function truncDate(clock, level) {
    if (!TRUNCATIONS[level]) throw new RangeError("The level of truncDate must be from 0 to 5");
    for (const [part, least] of TRUNCATIONS.slice(0, Number(level) + 1)) clock[`setUTC${part}`](least);
    return dateAt(clock);
  }

  // A variable that is not set arrives as it was written.
  const known = new Map(Object.entries(variables).filter(([name, value]) => value !== `\${${name}}`));
  const getVariable = (name, otherwise) => known.has(String(name)) ? known.get(String(name)) ?? "" : String(otherwise);
  const LEVELS = new Map([["e", "error"], ["m", "info"], ["b", "info"]]);
  shared.assigned = new Map();

  Object.assign(globalThis, {
    upper: ofText((text) => text.toUpperCase()),
    lower: ofText((text) => text.toLowerCase()),
    trim: ofText((text) => ask("strip", text, "both")),
    ltrim: ofText((text) => text.replace(/^[ \t-\r]+/, "")),
    rtrim: ofText((text) => text.replace(/[ \t-\r]+$/, "")),
    lpad: padding((text, fill) => fill + text),
    rpad: padding((text, fill) => text + fill),
    fillString: unlessNull(2, (filler, count) => {
      if (String(filler).length !== 1) throw new Error("fillString takes one character");
      return String(filler).repeat(count);
    }),
    substr: ofText((text, from, ...length) => {
      const start = Math.round(from) || 0, size = length.length ? Math.max(Math.round(length[0]) || 0, 0) : Infinity;
      return substring(text, start, Math.min(start + size, text.length));
    }),
    indexOf: unlessNull(3, (text, part, from = 0) => String(text).indexOf(String(part), Math.round(from)), -1),
    replace: unlessNull(2, (given, ...pairs) => {
      let text = String(given);
      for (let i = 0; i < pairs.length; i += 2) text = ask("replace", text, String(pairs[i]), String(pairs[i + 1]));
      return text;
    }),
    str2RegExp: unlessNull(2, (text, pattern) => {
      const groups = ask("groups", String(text), String(pattern));
      return groups?.length ? groups.map(javaString) : null;
    }),
    isRegExp: unlessNull(
      2,
      (text, ...patterns) => patterns.findIndex((pattern) => ask("groups", String(text), String(pattern))) + 1 || -1,
    ),
    getDigitsOnly: (text) => String(text).replace(/\P{Nd}/gu, ""),
    removeDigits: (text) => String(text).replace(/\p{Nd}/gu, ""),
    removeCRLF: ofText((text) => text.replace(/[\r\n]/g, "")),
    decode: unlessNull(2, (value, ...cases) => {
      for (let i = 0; i < cases.length - 1; i += 2) if (cases[i] === value) return cases[i + 1];
      return cases.length % 2 === 1 ? cases.at(-1) : value;
    }),
    isEmpty(value) {
      if (value === undefined) throw new TypeError("isEmpty was given undefined");
      return value === null || String(value) === "";
    },
    isNum: unlessNull(1, (value) => !Number.isNaN(Number(value))),
    isDate: unlessNull(1, isDate),
    abs: unlessNull(1, Math.abs, NaN),
    ceil: unlessNull(1, Math.ceil, NaN),
    floor: unlessNull(1, Math.floor, NaN),
    trunc: unlessNull(1, Math.floor),
    num2str: unlessNull(2, (value, mask = NUMBER_MASK) => {
      if (Number.isNaN(Number(value))) throw new TypeError(`${value} is not a number`);
      return ask("numberText", String(Number(value)), String(mask));
    }),
    str2num: unlessNull(2, (text, mask) => {
      const operands = mask === undefined
        ? [ask("strip", String(text), "left"), NUMBER_MASK]
        : [text, mask].map(String);
      return Number(ask("textNumber", ...operands));
    }, NaN),
    date2str: unlessNull(
      4,
      (date, mask, language, zone = timeZone) => ask("dateText", millisOf(date), maskIn(mask, language), String(zone)),
    ),
    str2date: unlessNull(
      4,
      (text, mask, language, zone = timeZone) =>
        new JavaDate(ask("textDate", String(text), maskIn(mask, language), String(zone))[0]),
    ),
    dateAdd: unlessNull(3, dateAdd),
    dateDiff: unlessNull(3, dateDiff, NaN),
    truncDate: ofClock(truncDate, null),
    year: ofClock((clock) => clock.getUTCFullYear()),
    quarter: ofClock((clock) => Math.floor(clock.getUTCMonth() / 3) + 1),
    month: ofClock((clock) => clock.getUTCMonth()),
    // As in the United States, a week belongs to the year of its Saturday.
    week: ofClock((clock) => Math.ceil(dayOfYear(new Date(+clock + (6 - clock.getUTCDay()) * DAY_MS)) / 7)),
    getDayNumber: ofClock((clock, given) => {
      const unit = String(given).toLowerCase(), day = clock.getUTCDate();
      return unit === "m"
        ? day
        : unit === "wm"
        ? Math.ceil(day / 7)
        : unit === "w"
        ? clock.getUTCDay() + 1
        : dayOfYear(clock);
    }),
    isWorkingDay: ofClock(isWorking, null),
    getNextWorkingDay: unlessNull(1, (date) => dateAdd(date, "wd", 1)),
    getVariable,
    getEnvironmentVar: (name) => getVariable(name, ""),
    setVariable(...operands) {
      const [name, value, scope] = operands.map(String);
      known.set(name, value);
      // Only the last value for a scope counts, and the order of scopes is kept.
      shared.assigned.delete(`${scope} ${name}`);
      shared.assigned.set(`${scope} ${name}`, [name, value, scope]);
    },
    writeToLog: unlessNull(2, (...operands) => {
      console[operands.length > 1 && LEVELS.get(String(operands[0]).toLowerCase()) || "debug"](String(operands.at(-1)));
    }),
    Alert: (message) => (console.info(String(message)), ""),
    print: (...values) => console.info(values.map(String).join("")),
    println: (...values) => console.info(values.map(String).join("")),
  });
});
