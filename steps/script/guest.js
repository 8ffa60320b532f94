// Runs inside QuickJS, before the user's code. Only JSON text and the `host` function connect it to the outside.
(function (host, planText, library) {
  "use strict";
  // A field that is a variable may hide any global.
  const { Array, BigInt, Date, Error, JSON, Number, Object, String } = globalThis;
  const { inputs, outputs, variables, state, kettle, sliceMs } = JSON.parse(planText);
  const { parse, stringify } = JSON, { now } = Date, { isSafeInteger, isFinite } = Number;
  const MAX_TEXT = 2000, MAX_LOG_LINES = 101;

  const RAW = Symbol();
  class Decimal {
    #text;
    constructor(value, checkedText) {
      this.#text = value === RAW ? checkedText : host("decimal", String(value));
    }
    static {
      for (const name of ["plus", "minus", "times", "dividedBy", "modulo", "round", "truncate"]) {
        this.prototype[name] = function (operand) {
          return new Decimal(RAW, host(name, this.#text, String(operand)));
        };
      }
    }
    compare(other) {
      return Number(host("compare", this.#text, String(other)));
    }
    valueOf() {
      return Number(this.#text);
    }
    toString() {
      return this.#text;
    }
    toJSON() {
      return this.#text;
    }
  }

  const READERS = {
    integer: BigInt,
    number: Number,
    decimal: (text) => new Decimal(RAW, text),
    timestamp: ([ms, microseconds]) => Object.assign(new Date(ms), { microseconds }),
    binary: (bytes) => new Uint8Array(bytes),
  };

  const isText = (value) => typeof value === "string";
  // For each type: what it takes, in words and as a test, and the value's JSON form where that is another.
  const WRITERS = {
    string: ["a string", (value) => isText(value) && value.isWellFormed()],
    boolean: ["true or false", (value) => typeof value === "boolean"],
    integer: [
      "a whole number below 2^53, or a 64-bit BigInt",
      (value) => isSafeInteger(value) || (typeof value === "bigint" && BigInt.asIntN(64, value) === value),
      (value) => typeof value === "bigint" ? String(value) : value,
    ],
    number: [
      "a number",
      (value) => typeof value === "number",
      (value) => value === 0 && 1 / value < 0 ? "-0" : isFinite(value) ? value : String(value),
    ],
    decimal: [
      "a Decimal, a finite number, a BigInt or digits as text",
      (value) =>
        value instanceof Decimal || isFinite(value) || typeof value === "bigint" ||
        (isText(value) && host("decimal", value)),
      String,
    ],
    date: ["text such as 2030-01-31", (value) => isText(value) && host("date", value)],
    timestamp: [
      "a valid Date or ISO text",
      (value) => value instanceof Date ? isFinite(value.getTime()) : isText(value) && host("timestamp", value),
      (value) => isText(value) ? value : [value.getTime(), value.microseconds ?? 0],
    ],
    binary: ["a Uint8Array", (value) => value instanceof Uint8Array, Array.from],
  };

  function shown(value) {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return String(stringify(value, (_, item) => typeof item === "bigint" ? String(item) : item));
    } catch {
      return "an object that has no JSON form";
    }
  }

  const fields = outputs.map(({ name, type }) => {
    const [expected, fits, encode] = WRITERS[type];
    const check = (value) => {
      if (value === null || value === undefined || fits(value)) return;
      const given = (isText(value) ? stringify(value) : shown(value)).slice(0, 80);
      throw new TypeError(`The field ${stringify(name)} takes ${expected}, not the ${typeof value} ${given}`);
    };
    return { name, check, encode, checked: !inputs.some((input) => input.name === name && input.type !== type) };
  });
  const checks = new Map(fields.map(({ name, check }) => [name, check]));

  const guard = new Proxy({}, {
    get(object, name) {
      if (typeof name === "symbol" || name === "toJSON" || name in object) return object[name];
      throw new ReferenceError(`The row has no field ${stringify(name)}`);
    },
  });
  const assignments = {
    set(row, name, value) {
      const check = checks.get(name);
      if (!check) throw new ReferenceError(`Declare ${stringify(name)} under fields to set it`);
      check(value);
      row[name] = value;
      return true;
    },
    defineProperty: () => false,
    deleteProperty: () => false,
  };

  // One literal is much faster than a loop. Names are arguments, never code.
  const names = [...new Set([...inputs, ...outputs].map(({ name }) => name))];
  const cells = names.map((_, i) => {
    const type = inputs[i]?.type, cell = `cells[${i}]`;
    if (!READERS[type]) return `[names[${i}]]: ${type ? cell : null}`;
    return `[names[${i}]]: ${cell} === null || typeof ${cell} === "number" ? ${cell} : read.${type}(${cell})`;
  });
  const rowOf = new Function("names", "read", "guard", `return (cells) => ({__proto__: guard, ${cells}})`)(
    names,
    READERS,
    guard,
  );

  let rows = [], results = [], log = [], current = -1;
  const logger = (level) => (...values) => {
    if (log.length < MAX_LOG_LINES) log.push([level, values.map(shown).join(" ").slice(0, MAX_TEXT)]);
  };
  const console = { log: logger("info") };
  for (const level of ["error", "warn", "info", "debug"]) console[level] = logger(level);

  const dialect = kettle && {
    plan: { ...kettle, inputs, outputs, variables },
    console,
    ask: (action, ...operands) => parse(host("ask", action, stringify(operands))),
    done: () => results.length,
    encode: (values) =>
      values.map((
        value,
        i,
      ) => (fields[i].check(value), value !== null && fields[i].encode ? fields[i].encode(value) : value)),
  };
  for (const part of library) part(dialect);
  if (!dialect) {
    Object.assign(globalThis, { Decimal, console, variables: Object.freeze(variables), state: parse(state) });
  }

  function resultOf(script, cells) {
    if (dialect) return dialect.run(script, cells);
    const row = rowOf(cells), result = [];
    if (script(new Proxy(row, assignments)) === false) return null;
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i], value = row[field.name] ?? null;
      if (!field.checked) field.check(value);
      result[i] = value !== null && field.encode ? field.encode(value) : value;
    }
    return result;
  }

  function plainOnly(key, item) {
    const value = this[key];
    const plain = typeof value === "object" && value !== null
      ? [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value))
      : value === null || value === undefined || isText(value) || isFinite(value) || typeof value === "boolean";
    if (plain) return item;
    throw new TypeError(`A stream stores state as JSON, which cannot hold the value of ${stringify(key)}`);
  }

  return {
    load: (text) => (rows = parse(text)).length,
    /** Starts rows for one slice of time, so that the host knows how long the last has run. Gives how many are left. */
    work(script) {
      for (const end = now() + sliceMs; results.length < rows.length;) {
        try {
          results.push(resultOf(script, rows[current = results.length]));
        } catch (error) {
          // With no memory left even for an error, QuickJS throws null.
          if (error === null || error?.message === "out of memory") throw error;
          results.push({ message: shown(error).slice(0, MAX_TEXT), stack: String(error?.stack).slice(0, MAX_TEXT) });
        }
        if (now() >= end) break;
      }
      return rows.length - results.length;
    },
    giveUp(failure) {
      // The interruption may have come just after the slow row ended.
      if (current === results.length) results.push(parse(failure));
      return rows.length - results.length;
    },
    unload() {
      const text = stringify({ results, log, ...dialect?.unload() });
      [rows, results, log, current] = [[], [], [], -1];
      return text;
    },
    setUp: (setup) => dialect.setUp(setup),
    finish: (finish) => dialect.finish(finish),
    save: () => stringify(globalThis.state ?? null, plainOnly),
  };
});
