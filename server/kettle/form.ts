import { Buffer } from "node:buffer";
import { quoted, SamovarError } from "../../engine/errors.ts";
import { LIMITS } from "../limits.ts";
import { readBody } from "../requests.ts";
import type { Call } from "../route.ts";

export const FORM_TYPE = "application/x-www-form-urlencoded";

/** A request's fields, as a servlet has them: those of the query string, then those of the body. */
export class Form {
  private constructor(readonly fields: URLSearchParams, private readonly call: Call) {}

  static async of(call: Call): Promise<Form> {
    const { c, context, identity } = call, fields = new URL(c.req.url).searchParams;
    if (c.req.method === "POST") {
      const body = Buffer.from(await readBody(c.env.incoming, LIMITS.requestBytes)).toString();
      context.accounts.requireCurrent(identity);
      for (const [name, value] of new URLSearchParams(body)) fields.append(name, value);
    }
    return new Form(fields, call);
  }

  /** Older drivers send these as headers. */
  setting(name: string): string | undefined {
    return this.fields.get(name) || this.call.c.req.header(name) || undefined;
  }

  /** Nothing for 0 or less, which is how the driver says "not set". */
  positive(name: string): number | undefined {
    const text = this.setting(name)?.trim() ?? "0", value = Number(text);
    if (/^[-+]?\d+$/.test(text)) return value > 0 ? Math.min(value, Number.MAX_SAFE_INTEGER) : undefined;
    throw new SamovarError("invalid_request", `${name} must be a whole number, not ${quoted(text)}`);
  }
}
