import { serve, tempProject, until } from "../support/project.ts";
import { readings } from "../support/readings.ts";

/** A real broker that a test has started on loopback. What it has confirmed outlasts `kill`. */
export interface TestBroker extends AsyncDisposable {
  /** A new queue, topic or stream with one partition, which keeps messages once its consumer has first connected. */
  channel(): Promise<Channel>;
  kill(): Promise<void>;
  /** Starts it again, on the same port and data. */
  restart(): Promise<void>;
}

export interface Channel {
  /** The options of a consumer step and of a producer step, `type` included. */
  readonly consumer: object;
  readonly producer: object;
  /** More of `samovar.yaml`, or of the server's environment. */
  readonly settings?: object;
  readonly env?: Record<string, string>;
  /** The server's HTTP port, where that is what takes the messages. */
  readonly port?: number;
  /** Resolves once the broker has confirmed them all, in order. It rejects if the broker is down. */
  publish(payloads: (string | Uint8Array)[]): Promise<void>;
}

export interface BrokerKind {
  /** False where its program is not installed. */
  readonly available: boolean;
  /** For a broker whose messages appear exactly once: the SQL that tells one from another. */
  readonly identity?: string;
  /** The engine is its own broker, so there is nothing else to kill. */
  readonly builtIn?: boolean;
  /** Scenarios that cannot apply, each with the reason. */
  readonly skips?: Record<string, string>;
  start(): Promise<TestBroker>;
}

export const numbered = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => `{"n":${from + i}}`);

/** A project whose service `readings` has the `n` of each of a channel's messages. */
export function projectFor(channel: Channel, consumer = {}, streaming = {}) {
  const files = readings({ topics: undefined, ...channel.consumer, ...consumer }, { n: "integer" }, streaming);
  const project = tempProject({ ...files, "samovar.yaml": channel.settings ?? {} });
  return {
    ...project,
    files,
    serve: (options = {}) => serve(project.directory, { env: channel.env, port: channel.port, ...options }),
  };
}

type Server = Awaited<ReturnType<typeof serve>>;

export function statusIs(server: Server, status: string) {
  return until(
    `the status ${status}`,
    async () => (await server.services()).every((each: { status: string }) => each.status === status),
    90_000,
  );
}

/** The numbers in `readings`, once there are this many different ones. */
export async function numbersOf(server: Server, count: number): Promise<number[]> {
  await until(
    `${count} numbers`,
    async () => (await server.rows("SELECT COUNT(DISTINCT n) FROM readings"))[0][0] >= count,
    90_000,
  );
  return (await server.rows("SELECT n FROM readings")).flat();
}
