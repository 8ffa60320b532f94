import * as z from "zod";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { defineStep } from "../../engine/step.ts";
import type { Field } from "../../engine/types.ts";
import {
  CONSUMER,
  consumerOptions,
  type Inbox,
  MESSAGE,
  prepareConsumer,
  type Reader,
  RECEIVED_AT,
} from "../intake/consumer.ts";
import { type Claim, type ClaimingStep, doorsOf, endpointOf } from "../intake/doors.ts";

const FIELDS: readonly Field[] = [
  MESSAGE,
  { name: "username", type: "string" },
  { name: "headers", type: "string" },
  RECEIVED_AT,
];

export const httpConsumer = defineStep({
  type: "http-consumer",
  description: "Takes the messages that are posted to `/api/ingest/NAME` and cuts them into batches, with the fields " +
    "`message`, `username`, `headers` and `received_at`. A request is answered once its messages are stored.",
  example: `name: posted
type: http-consumer
endpoint: readings
access: [devices]`,
  ...CONSUMER,
  options: z.strictObject({
    endpoint: z.string().regex(/^\w[\w.-]{0,199}$/, "must be up to 200 letters, digits, dots, dashes and underscores")
      .optional().describe("The NAME in `POST /api/ingest/NAME`. By default, the transformation's name."),
    access: z.array(z.string().min(1)).default([]).describe("The roles besides admin that may post."),
    ...consumerOptions,
  }),
  async prepare(options, context): Promise<ClaimingStep> {
    const claim: Claim = { kind: "http", name: options.endpoint, access: options.access };
    return {
      ...await prepareConsumer(options, context, { fields: FIELDS, start: (inbox) => reader(claim, inbox) }),
      claim,
    };
  },
});

function reader(claim: Claim, inbox: Inbox): Reader {
  const doors = doorsOf(inbox);
  if (!doors) {
    throw new SamovarError(
      "not_supported",
      "An http-consumer takes requests only under serve, with its parameters' defaults; query or follow it with --url",
    );
  }
  const report = (): void => {
    const own = doors.all.get(inbox.identity.id), name = own && endpointOf(own);
    const first = name === undefined ? undefined : doors.at(name);
    inbox.hindered(
      first && first !== own
        ? `/api/ingest/${name} belongs to step ${quoted(first.step)} of ${
          quoted(first.transformation)
        }; give one of them another "endpoint"`
        : undefined,
    );
  };
  return {
    async read(signal) {
      using _watching = doors.watchEndpoints(() => signal.aborted || report());
      report();
      await doors.holdOpen(inbox, claim, signal);
    },
  };
}
