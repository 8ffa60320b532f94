// Runs inside QuickJS. Makes variables of a row's fields, and fields of the variables.
(function (shared) {
  "use strict";
  const { Array, BigInt, Boolean, Date, Error, Int8Array, Math, Number, Object, String, Uint8Array } = globalThis;
  const { JavaDate, JavaNumber, Value, isDate, millisOf, fromLocal, javaString, isText, isNumeral, isWhole } = shared;
  const { dialect, inputs, outputs, fields, inputCount, mentioned, results } = shared.plan;
  const scope = globalThis, isHop = dialect === "hop", isCompatible = dialect === "kettle-compatible";
  const STATUSES = { CONTINUE: 0, SKIP: 1, ABORT: -1, ERROR: -2 }, STATUS = isHop ? "pipeline_Status" : "trans_Status";
  for (const [name, code] of Object.entries(STATUSES)) scope[`${name}_${isHop ? "PIPELINE" : "TRANSFORMATION"}`] = code;

  /** From a cell's JSON form. Digits that a number cannot hold stay text. */
  function heldOf(cell, type) {
    if (cell === null) return null;
    if (type === "timestamp") return new JavaDate(...cell);
    if (type === "date") return new JavaDate(fromLocal(Date.parse(cell)));
    return type === "binary" ? new Int8Array(cell) : type === "number" ? Number(cell) : cell;
  }

  const isNumeric = (type) => type === "integer" || type === "number" || type === "decimal";

  /** Kettle puts each in an object, which shows: two fields are never `==`, and one that is false counts as true. */
  function variableOf(held, type) {
    if (isCompatible) return new Value(type === "date" ? "timestamp" : type, held);
    return held === null ? null : Object(isNumeric(type) ? Number(held) : held);
  }

  function itemOf(held, type) {
    if (held === null) return null;
    return type === "string" ? javaString(held) : isNumeric(type) ? new JavaNumber(type, held) : held;
  }

  const isNumber = (value) => typeof value === "number" || value instanceof Number;
  // Each gives undefined for what Kettle cannot convert.
  const CONVERSIONS = {
    string: String,
    boolean: (value) => typeof value === "boolean" || value instanceof Boolean ? value.valueOf() : undefined,
    number: (value) => isNumber(value) || isText(value) && isNumeral(value) ? Number(value) : undefined,
    integer(value) {
      if (!isNumber(value)) return isWhole(value) ? BigInt(String(value).replace("+", "")) : undefined;
      const whole = Math.trunc(value) || 0;
      if (Number.isSafeInteger(whole)) return whole;
      return whole >= 2 ** 63 ? 2n ** 63n - 1n : BigInt(Math.max(whole, -(2 ** 63)));
    },
    decimal: (value) => isNumber(value) ? Number(value) : isText(value) ? String(value) : undefined,
    timestamp(value) {
      if (!isDate(value) && !isNumeral(value)) return undefined;
      const date = new Date(isDate(value) ? millisOf(value) : Math.round(Number(value)) || 0);
      return Object.assign(date, { microseconds: value.microseconds });
    },
    date: (value) => isDate(value) ? shared.clockAt(millisOf(value)).toISOString().slice(0, 10) : undefined,
    binary: (value) => value instanceof Int8Array || Array.isArray(value) ? Uint8Array.from(value) : undefined,
  };

  function fieldValue(given, { name, type }) {
    const value = given instanceof Value ? given.as(type === "date" ? "timestamp" : type) : given;
    if (value === null || value === undefined && (isHop || type !== "string")) return null;
    const converted = CONVERSIONS[type](value);
    if (converted !== undefined) return converted;
    throw new TypeError(`The ${type} field "${name}" cannot take the ${typeof value} ${String(value).slice(0, 80)}`);
  }

  const indexIn = (list, wanted) => list.findIndex(({ name }) => name === wanted);
  const used = mentioned.map((name) => ({ ...inputs[indexIn(inputs, name)], at: indexIn(inputs, name) }));
  const sources = outputs.map(({ name }) => ({
    variable: results.find(([field]) => field === name)?.[1],
    input: indexIn(inputs, name),
    value: isCompatible ? indexIn(used, name) : -1,
  }));
  const givesAll = outputs.length === fields.length && inputs.length === inputCount;

  let cells = [], row, setup, hasStatus, halt, added = [], read = 0, written = 0;
  const items = () => row ??= inputs.map(({ type }, i) => itemOf(heldOf(cells[i], type), type));
  const inputMeta = shared.rowMetaOf(fields.slice(0, inputCount)), outputMeta = shared.rowMetaOf(fields);
  Object.assign(scope, {
    rowMeta: inputMeta,
    getInputRowMeta: () => inputMeta,
    getOutputRowMeta: () => outputMeta,
    getProcessCount: (kind) => ({ r: read, w: written })[String(kind).toLowerCase()] ?? 0,
    createRowCopy: (size) => Array.from({ length: Math.max(size, inputCount) }, (_, i) => items()[i] ?? null),
    putRow(values) {
      if (!givesAll) throw new Error("Call putRow by its name");
      added.push([shared.done(), shared.encode(outputs.map((field, i) => fieldValue(values[i] ?? null, field)))]);
      written++;
    },
  });

  function load() {
    row = undefined;
    if (givesAll && !isCompatible) scope.row = items();
    return used.map(({ name, type, at }) => scope[name] = variableOf(heldOf(cells[at], type), type));
  }

  function resultOf(values) {
    return outputs.map((field, i) => {
      const { variable, input, value } = sources[i];
      if (value >= 0) return fieldValue(values[value], field);
      if (variable === undefined) return fieldValue(itemOf(heldOf(cells[input], field.type), field.type), field);
      if (!isHop && !(variable in scope)) throw new ReferenceError(`The script has no variable "${variable}"`);
      return fieldValue(scope[variable], field);
    });
  }

  Object.assign(shared, {
    setUp: (given) => void (setup = given),
    run(script, given) {
      if (halt) return null;
      cells = given;
      // The start script sees the first row.
      if (++read === 1) {
        load();
        halt = "fail";
        setup();
        halt = undefined;
      }
      const values = load();
      script();
      // Kettle heeds the status only if the first row has left one.
      hasStatus ??= STATUS in scope;
      const status = hasStatus ? Math.trunc(scope[STATUS]) || 0 : 0;
      halt = status === STATUSES.ABORT ? "stop" : status === STATUSES.ERROR ? "fail" : undefined;
      if (status !== STATUSES.CONTINUE) return null;
      const result = shared.encode(resultOf(values));
      written++;
      return result;
    },
    finish: (finish) => void finish(),
    unload() {
      const rest = { added, halt, assigned: [...shared.assigned.values()] };
      added = [];
      shared.assigned.clear();
      return rest;
    },
  });
});
