// Runs inside QuickJS. The Java objects that Kettle hands to a script.
(function (shared) {
  "use strict";
  const { Error, Map, Math, Number, Object, String, Symbol } = globalThis;
  const { ask, JavaDate, isDate, millisOf, plan: { timeZone, dialect } } = shared;
  const DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS", NUMBER_MASK = "#,##0.###";

  const equalities = {
    equals(other) {
      return String(this) === String(other);
    },
    equalsIgnoreCase(other) {
      return String(this).toUpperCase().toLowerCase() === String(other).toUpperCase().toLowerCase();
    },
  };
  for (const [name, value] of Object.entries(equalities)) {
    Object.defineProperty(String.prototype, name, { value, writable: true });
  }
  if (dialect !== "hop") {
    const decimal = parseInt;
    globalThis.parseInt = (text, radix) => decimal(text, radix || (/^\s*[-+]?0\d/.test(text) ? 8 : 0));
  }

  function substring(text, from, to = text.length) {
    if (from < 0 || to > text.length || from > to) {
      throw new RangeError(`Characters ${from} to ${to} are outside the text`);
    }
    return text.slice(from, to);
  }

  const isText = (value) => typeof value === "string" || value instanceof String;
  const part = (value) => typeof value === "number" ? String.fromCharCode(value) : String(value);
  const STRING_METHODS = {
    toString: (text) => text,
    valueOf: (text) => text,
    toJSON: (text) => text,
    length: (text) => text.length,
    isEmpty: (text) => text === "",
    equals: (text, other) => isText(other) && text === String(other),
    contains: (text, other) => text.includes(other),
    indexOf: (text, other, from) => text.indexOf(part(other), from),
    lastIndexOf: (text, other, from) => text.lastIndexOf(part(other), from),
    charAt: (text, at) => substring(text, at, at + 1).charCodeAt(0),
    matches: (text, pattern) => ask("groups", text, String(pattern)) !== null,
    compareTo(text, given) {
      const other = String(given);
      for (let i = 0; i < text.length && i < other.length; i++) {
        if (text[i] !== other[i]) return text.charCodeAt(i) - other.charCodeAt(i);
      }
      return text.length - other.length;
    },
    substring: (text, from, to) => javaString(substring(text, from, to)),
    // deno-lint-ignore no-control-regex
    trim: (text) => javaString(text.replace(/^[\x00- ]+|[\x00- ]+$/g, "")),
    toUpperCase: (text) => javaString(text.toUpperCase()),
    toLowerCase: (text) => javaString(text.toLowerCase()),
    concat: (text, other) => javaString(text + other),
    replace: (text, old, fresh) => javaString(text.replaceAll(String(old), () => fresh)),
    replaceAll: (text, pattern, fresh) => javaString(ask("replace", text, String(pattern), String(fresh))),
    split(text, pattern, limit = 0) {
      if (limit > 0) throw new Error("A limit on split is not supported");
      const pieces = ask("split", text, String(pattern));
      while (limit === 0 && text !== "" && pieces.at(-1) === "") pieces.pop();
      return pieces.map(javaString);
    },
  };

  /** `java.lang.String`, which also has the methods of JavaScript's. */
  class JavaString {
    #text;
    constructor(text) {
      this.#text = text;
    }
    static {
      Object.setPrototypeOf(this.prototype, String.prototype);
      for (const [name, method] of Object.entries(STRING_METHODS)) {
        const value = function (...operands) {
          return method(this.#text, ...operands);
        };
        Object.defineProperty(this.prototype, name, { value });
      }
    }
  }

  // Equal texts are one object, because `==` compares Java's strings by their characters.
  const living = new Map();
  let sweepAt = 1000;
  function javaString(text) {
    if (text === null) return null;
    let string = living.get(text)?.deref();
    if (!string) living.set(text, new WeakRef(string = new JavaString(text)));
    if (living.size > sweepAt) {
      for (const [key, reference] of living) if (!reference.deref()) living.delete(key);
      sweepAt = living.size * 2 + 1000;
    }
    return string;
  }

  function doubleText(number) {
    const size = Math.abs(number), isPlain = size === 0 || size >= 1e-3 && size < 1e7;
    const text = isPlain ? String(number) : number.toExponential().replace(/e\+?/, "E");
    return text.replace(/^(-?\d+)(?=E|$)/, "$1.0");
  }

  const isNumeral = (text) => /^\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|Infinity|NaN)\s*$/i.test(text);
  const isWhole = (text) => /^[-+]?\d+$/.test(text);
  const symbol = (given) => given ? String(given)[0] : undefined;
  const symbols = (decimal, group) => decimal ? [symbol(decimal), ...group ? [symbol(group)] : []] : [];
  const withCurrency = (mask, currency) => String(mask || NUMBER_MASK).replace("¤", () => `'${currency || "$"}'`);

  /** A field in compatibility mode. Its changing methods change the row. */
  class Value {
    /** An integer or a decimal may be held as its digits, and a date is a JavaDate. */
    constructor(type, held) {
      this.become(type, held);
    }
    become(type, held) {
      return Object.assign(this, { type, held });
    }
    /** Like most of Kettle's methods, this leaves NULL as it is. */
    change(type, compute) {
      return this.become(type, this.held === null ? null : compute(this.text()));
    }
    text() {
      const { type, held } = this;
      if (held === null) return null;
      if (type === "timestamp") return ask("dateText", held.getTime(), DATE_MASK, timeZone);
      return type === "number" ? doubleText(held) : type === "boolean" ? (held ? "Y" : "N") : String(held);
    }
    /** What a field of that type takes from it. */
    as(type) {
      if (this.held === null || type === this.type) return this.held;
      if (type === "string") return this.text();
      if (type === "integer") return this.getInteger();
      return type === "boolean" ? this.getBoolean() : type === "timestamp" ? this.getDate() : this.getNumber();
    }
    isNull() {
      return this.held === null;
    }
    getString() {
      return javaString(this.text());
    }
    getNumber() {
      const { type, held } = this;
      if (type === "timestamp") return held?.getTime() ?? 0;
      return type !== "string" || isNumeral(held) ? Number(held) : 0;
    }
    getInteger() {
      if (this.type === "string" && !isWhole(this.held)) return 0;
      return (this.type === "decimal" ? Math.trunc : Math.round)(this.getNumber());
    }
    getBoolean() {
      if (this.type === "string") return /^(y|yes|true)$/i.test(this.held);
      return this.type !== "timestamp" && this.getNumber() !== 0;
    }
    getDate() {
      if (this.held === null || this.type === "timestamp") return this.held;
      if (this.type === "string") throw new Error("getDate of a String is not supported; use str2dat");
      return new JavaDate(this.getNumber());
    }
    setValue(value) {
      if (value instanceof Value) this.become(value.type, value.held);
      else if (isDate(value)) this.become("timestamp", new JavaDate(millisOf(value)));
      else if (isText(value)) this.become("string", String(value));
      else if (typeof value === "number" || typeof value === "boolean") this.become(typeof value, value);
      else throw new TypeError(`setValue cannot take ${value}`);
    }
    setNull(isNull = true) {
      if (isNull) this.held = null;
    }
    Clone() {
      return new Value(this.type, this.held);
    }
    trim() {
      return this.change("string", (text) => ask("strip", text, "both"));
    }
    upper() {
      return this.change("string", (text) => text.toUpperCase());
    }
    lower() {
      return this.change("string", (text) => text.toLowerCase());
    }
    num2str(mask, decimal, group, currency) {
      const style = [withCurrency(mask, currency), ...symbols(decimal, group)];
      return this.change("string", () => ask("numberText", String(this.getNumber()), ...style));
    }
    str2num(mask, decimal, group, currency) {
      const style = [withCurrency(mask, currency), ...symbols(decimal, group)];
      return this.change("number", (text) => Number(ask("textNumber", text, ...style)));
    }
    dat2str(mask) {
      return this.change("string", () => ask("dateText", millisOf(this.held), String(mask), timeZone));
    }
    str2dat(mask) {
      return this.change("timestamp", (text) => new JavaDate(ask("textDate", text, String(mask), timeZone)[0]));
    }
    toString() {
      const { type, held } = this;
      if (held === null) return "";
      if (type === "integer") return `${held < 0 ? "" : " "}${held}`;
      if (type === "number") return ask("numberText", String(held), " 0.0########;-0.0########");
      return type === "boolean" ? String(held) : this.text();
    }
  }

  /** A number in a row's array. */
  class JavaNumber extends Value {
    toString() {
      return this.text();
    }
    [Symbol.toPrimitive](hint) {
      return hint === "string" ? this.text() : this.getNumber();
    }
  }

  function rowMetaOf(fields) {
    const meta = ({ name }) => ({ getName: () => javaString(name) });
    return {
      size: () => fields.length,
      indexOfValue: (wanted) => fields.findIndex(({ name }) => name.equalsIgnoreCase(wanted)),
      getFieldNames: () => fields.map(({ name }) => javaString(name)),
      getValueMeta: (index) => fields[index] ? meta(fields[index]) : null,
    };
  }

  Object.assign(shared, {
    JavaNumber,
    Value,
    javaString,
    substring,
    isText,
    isNumeral,
    isWhole,
    rowMetaOf,
    NUMBER_MASK,
  });
});
