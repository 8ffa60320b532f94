// What a script may call. steps/script/kettle/ has the code.

/** Kettle's functions, by the least and the most operands that they take here. */
const BY_OPERANDS: readonly (readonly [least: number, most: number, names: string])[] = [
  [0, 0, "getInputRowMeta getOutputRowMeta"],
  [0, Infinity, "Alert print println"],
  [
    1,
    1,
    "upper lower trim ltrim rtrim getDigitsOnly removeDigits removeCRLF isEmpty isNum isDate abs ceil floor trunc",
  ],
  [
    1,
    1,
    "year quarter month week isWorkingDay getNextWorkingDay getEnvironmentVar getProcessCount createRowCopy putRow",
  ],
  [1, 2, "num2str str2num writeToLog"],
  [2, 2, "fillString str2RegExp truncDate getDayNumber getVariable"],
  [2, 3, "substr indexOf"],
  [2, 4, "date2str str2date"],
  [2, Infinity, "isRegExp decode"],
  [3, 3, "lpad rpad dateAdd dateDiff setVariable"],
  [3, Infinity, "replace"],
];

export const HELPERS: ReadonlyMap<string, readonly [number, number]> = new Map(
  BY_OPERANDS.flatMap(([least, most, names]) => names.split(" ").map((name) => [name, [least, most]] as const)),
);

const CLASSES = [
  Array,
  Boolean,
  Date,
  Error,
  Function,
  Map,
  Number,
  Object,
  RangeError,
  RegExp,
  Set,
  String,
  TypeError,
];
const FUNCTIONS = "eval isFinite isNaN parseFloat parseInt escape unescape " +
  "decodeURI decodeURIComponent encodeURI encodeURIComponent";

export const BUILT_IN_FUNCTIONS: ReadonlySet<string> = new Set([
  ...CLASSES.map(({ name }) => name),
  ...FUNCTIONS.split(" "),
]);

const JAVA_METHODS = "equals equalsIgnoreCase isEmpty contains matches compareTo before after clone " +
  "size indexOfValue getFieldNames getValueMeta getName";

/** Those that follow a locale are left out. */
export const METHODS: ReadonlySet<string> = new Set([
  ...[Math, JSON, ...CLASSES, ...CLASSES.map(({ prototype }) => prototype)].flatMap(Object.getOwnPropertyNames)
    .filter((name) => !/^toLocale(Date|Time)?String$/.test(name)),
  ...JAVA_METHODS.split(" "),
]);

/** Of a field in compatibility mode. */
export const VALUE_METHODS: ReadonlySet<string> = new Set(
  ("isNull getString getNumber getInteger getBoolean getDate setValue setNull Clone trim upper lower " +
    "num2str str2num dat2str str2dat toString").split(" "),
);

/** Globals that lead to Java, or to XML literals. */
export const OUT_OF_REACH: ReadonlySet<string> = new Set(
  ("Packages java javax org com edu net JavaImporter JavaAdapter importPackage importClass XML XMLList Namespace QName " +
    "_step_ _transform_ _TransformationName_ _PipelineName_").split(" "),
);
