import { orderedRecord } from "../../../engine/raw_options.ts";
import type { KettleField } from "../../fields.ts";
import type { KettleStep } from "../../step.ts";
import { namedAfter, type Result } from "./pieces.ts";

type Kind = readonly [Omit<KettleField, "name">, sql: string];

const UUID: Kind = [{ type: "string", length: 36 }, "gen_random_uuid()"];

function hexadecimal(digits: number): Kind {
  const hashes = Array.from({ length: Math.ceil(digits / 32) }, () => "md5(gen_random_uuid())").join(" || ");
  return [{ type: "string", length: 100 }, digits % 32 === 0 ? hashes : `left(${hashes}, ${digits})`];
}

const KINDS: Readonly<Record<string, Kind>> = {
  "random number": [{ type: "number" }, "random()"],
  "random integer": [
    { type: "integer" },
    "CAST(floor(random() * 4294967296) AS integer) - 2147483648",
  ],
  "random string": [{ type: "string", length: 13 }, hexadecimal(13)[1]],
  "random uuid": UUID,
  "random uuid4": UUID,
  "random machmacmd5": hexadecimal(32),
  "random machmacsha1": hexadecimal(40),
  "random machmacsha256": hexadecimal(64),
  "random machmacsha384": hexadecimal(96),
  "random machmacsha512": hexadecimal(128),
};

export const randomValue: KettleStep = {
  ids: ["RandomValue"],
  title: "Generate random value",
  becomes: ["calculate"],
  notes: ["A random string has 13 hexadecimal digits.", "Hop's seed is refused."],
  input: "optional",
  perRow: true,
  lower(step) {
    const seed = step.xml.child("seed");
    if (seed.text()) throw seed.unsupported("A seed");
    const input = step.sources.length > 0 ? step.input() : undefined;
    const results = step.xml.all("fields/field").map((xml): Result => {
      const [field, sql] = xml.child("type").choice(KINDS);
      return [{ ...field, name: xml.required("name") }, sql];
    });
    const named = namedAfter(input?.fields ?? [], results);
    if (input) return step.calculate(input, named);
    const fields = orderedRecord(named.map(([{ name }, sql]) => [name, sql]));
    return step.add("generate-rows", undefined, { count: 1, fields }, named.map(([field]) => field));
  },
};
