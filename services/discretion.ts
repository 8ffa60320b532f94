import type { Batch } from "../engine/batch.ts";
import { quoted, SamovarError } from "../engine/errors.ts";
import { StepFailure } from "../engine/runner/run.ts";
import type { ServiceJson } from "../wire/http.ts";
import type { Caller, QueryResult, Subscription } from "./api.ts";
import { isOperator } from "./tables.ts";

// A service publishes one step's rows. A failure quotes the rows, messages and names before that step, which may be
// just what the service leaves out. So a plain reader learns that something failed, and an operator learns why.

export const WITHHELD = "The cause is shown to the roles admin and operations";

export function reasonFor(caller: Caller, reason: string | undefined): string | undefined {
  return reason === undefined || isOperator(caller) ? reason : WITHHELD;
}

export function serviceFor(caller: Caller, service: ServiceJson): ServiceJson {
  return service.reason === undefined ? service : { ...service, reason: reasonFor(caller, service.reason) };
}

/** A fault in the caller's own query passes as it is. */
export function errorFor<Thrown>(caller: Caller, error: Thrown): Thrown | SamovarError {
  if (isOperator(caller) || !(error instanceof SamovarError)) return error;
  for (let cause: unknown = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof StepFailure) {
      return new SamovarError(error.code, `Step ${quoted(cause.step)} of a service failed. ${WITHHELD}`);
    }
  }
  return error.place?.file ? new SamovarError(error.code, `A service cannot be prepared. ${WITHHELD}`) : error;
}

export function answerFor<Answer>(caller: Caller, answer: Promise<Answer>): Promise<Answer> {
  return answer.catch((error) => Promise.reject(errorFor(caller, error)));
}

export function resultFor(caller: Caller, result: QueryResult): QueryResult {
  async function* batches(): AsyncGenerator<Batch> {
    try {
      yield* result.batches;
    } catch (error) {
      throw errorFor(caller, error);
    }
  }
  return { ...result, batches: batches() };
}

export function subscriptionFor(caller: Caller, subscription: Subscription): Subscription {
  return {
    ...subscription,
    watch: (viewer) =>
      subscription.watch({
        offer: (frame) => viewer.offer(frame),
        fail: (error) => viewer.fail(errorFor(caller, error)),
      }),
  };
}
