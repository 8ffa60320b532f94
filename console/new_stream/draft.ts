import type { BrokerKind, SampleResponse, StreamField, StreamSource } from "../../wire/sampling.ts";

interface Wording {
  readonly label: string;
  /** An example. Without one, the broker must be a connection of the project. */
  readonly address?: string;
  readonly topic: { readonly label: string; readonly example: string; readonly hint: string };
}

export const KINDS: Record<BrokerKind, Wording> = {
  mqtt: {
    label: "MQTT",
    address: "mqtt://127.0.0.1:1883",
    topic: { label: "Topic", example: "plant/+/temperature", hint: "+ stands for one level, and # for all the rest." },
  },
  kafka: {
    label: "Kafka",
    address: "127.0.0.1:9092",
    topic: { label: "Topic", example: "orders", hint: "It is read from its oldest record." },
  },
  amqp: {
    label: "AMQP 0-9-1",
    address: "amqp://127.0.0.1:5672",
    topic: { label: "Routing key", example: "plant.#", hint: "* stands for one word, and # for any number." },
  },
  jms: {
    label: "JMS",
    address: "stomp://127.0.0.1:61613",
    topic: {
      label: "Topic",
      example: "plant.readings",
      hint: "A queue cannot be sampled without taking its messages.",
    },
  },
  kinesis: {
    label: "Kinesis",
    topic: { label: "Stream", example: "readings", hint: "It is read from its oldest record." },
  },
};

/** As typed. An empty `connection` means an address. */
export type SourceDraft = Required<StreamSource>;

export type FieldDraft = SampleResponse["fields"][number] & { readonly used: boolean };

/** Only what the form shows for this kind of broker, and is filled in. */
export function sourceOf(draft: SourceDraft): StreamSource {
  const { kind, connection, topic } = draft, given = (text: string): string | undefined => text.trim() || undefined;
  const reading = { kind, topic: topic.trim(), exchange: kind === "amqp" ? given(draft.exchange) : undefined };
  if (connection) return { ...reading, connection };
  const login = { username: given(draft.username), passwordVariable: given(draft.passwordVariable) };
  return { ...reading, address: withScheme(kind, draft.address.trim()), ...kind !== "kafka" && login };
}

function withScheme(kind: BrokerKind, address: string): string {
  return (kind === "mqtt" || kind === "amqp") && !address.includes("://") ? `${kind}://${address}` : address;
}

export function fieldsOf(drafts: readonly FieldDraft[]): StreamField[] {
  return drafts.filter(({ used }) => used).map(({ name, type, format, path, level }) => ({
    name: name.trim(),
    type,
    format: (takesFormat(type) && format?.trim()) || undefined,
    path: path === undefined ? undefined : path.trim() || name.trim(),
    level,
  }));
}

export function takesFormat(type: StreamField["type"]): boolean {
  return type === "timestamp" || type === "date";
}

/** From the topic's last plain part, and unlike any of these. */
export function suggestName(topic: string, taken: readonly string[]): string {
  const wanted = topic.toLowerCase().match(/[a-z][a-z\d_]*/g)?.at(-1)?.slice(0, 50) ?? "messages";
  let name = wanted;
  for (let n = 2; taken.some((other) => other.toLowerCase() === name); n++) name = `${wanted}_${n}`;
  return name;
}
