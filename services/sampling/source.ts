import { quoted, SamovarError } from "../../engine/errors.ts";
import { withBraces } from "../../engine/variables.ts";
import type { BrokerKind, StreamSource } from "../../wire/sampling.ts";

interface Broker {
  /** The consumer's option that takes an address. */
  readonly address?: string;
  /** The consumer's field that tells where a message came from. */
  readonly origin: string;
  /** What stands between the parts of that field, if it has parts. */
  readonly separator?: string;
  reading(topic: string, exchange?: string): Record<string, unknown>;
}

/** No queue is offered, because to sample one would take its messages away. */
export const BROKERS: Record<BrokerKind, Broker> = {
  mqtt: { address: "url", origin: "topic", separator: "/", reading: (topic) => ({ topics: [topic] }) },
  kafka: { address: "brokers", origin: "topic", reading: (topic) => ({ topics: [topic] }) },
  amqp: {
    address: "url",
    origin: "routing_key",
    separator: ".",
    reading: (key, exchange) => ({ exchange, exchangeType: "topic", routingKeys: [key] }),
  },
  jms: { address: "url", origin: "destination", reading: (topic) => ({ topic }) },
  kinesis: { origin: "partition_key", reading: (stream) => ({ stream }) },
};

export function refusal(message: string): SamovarError {
  return new SamovarError("invalid_request", message);
}

/** Whether it holds a `%%NAME%%`, for which there is no escape. */
export function readsAsVariable(text: string): boolean {
  return withBraces(text, () => "") !== text;
}

/** An option that gives exactly this text once variables are expanded. */
export function literal(text: string): string {
  if (readsAsVariable(text)) throw refusal(`${quoted(text)} would be read as a variable, because of its %%`);
  return text.replaceAll("${", () => "$${");
}

/** The type and options of the step that reads this source. */
export function consumerOf(source: StreamSource): { type: string } & Record<string, unknown> {
  const { kind, topic, exchange } = source;
  if ((kind === "amqp") !== (exchange !== undefined)) {
    throw refusal("AMQP needs an exchange, and no other broker has one");
  }
  const reading = BROKERS[kind].reading(literal(topic), exchange && literal(exchange));
  return { type: `${kind}-consumer`, ...brokerOptions(source), ...reading };
}

function brokerOptions(
  { kind, connection, address, username, passwordVariable }: StreamSource,
): Record<string, string> {
  if (connection !== undefined) {
    if (address || username || passwordVariable) throw refusal("A connection has its own address, user and password");
    return { connection: literal(connection) };
  }
  const option = BROKERS[kind].address;
  if (!option) throw refusal(`Name a ${kind} connection of samovar.yaml`);
  if (!address) throw refusal("Give the broker's address, or name a connection");
  if (/[@?]/.test(address)) {
    throw refusal("Leave the user and password out of the address, because it is written to a file");
  }
  if (kind === "kafka" && (username || passwordVariable)) {
    throw refusal("To log in to Kafka, name a connection of samovar.yaml, which also gives the mechanism");
  }
  // It is not repeated, since what was typed may be the password itself.
  if (passwordVariable && (!/^[A-Za-z_]\w*$/.test(passwordVariable) || Deno.env.get(passwordVariable) === undefined)) {
    throw refusal("The server has no environment variable of that name. Give the variable's name, not the password");
  }
  return {
    [option]: literal(address),
    ...username && { username: literal(username) },
    ...passwordVariable && { password: `\${env:${passwordVariable}}` },
  };
}
