import { isTimeZone } from "../../engine/values/time.ts";
import { parseOffset } from "../../engine/values/zone.ts";
import { offsetText } from "./time_text.ts";

const HOURS = /^[+-]?\d+(\.\d+)?$/;
/** POSIX counts westward, so `GMT-02:00` is two hours ahead of UTC. JDBC sends that form. */
const POSIX = /^(?:[a-z]{3,}|<[^>]+>)?([+-]?)(\d\d?(?::\d\d)?)$/i;

/** The zone that PostgreSQL means by this value of TimeZone, as the engine names it. */
export function zoneOf(setting: string): string | undefined {
  const posix = POSIX.exec(setting);
  if (!posix) return /^[a-z]/i.test(setting) && isTimeZone(setting) ? idOf(setting) : undefined;
  const offset = offsetText(-parseOffset((posix[1] || "+") + posix[2]) + 0);
  return isTimeZone(offset) ? idOf(offset) : undefined;
}

/** What SHOW gives after TimeZone is set to this, if it is a zone. A bare number is hours ahead of UTC. */
export function zoneSetting(value: string): string | undefined {
  const setting = HOURS.test(value) ? fixedSetting(Math.round(Number(value) * 3600)) : value, zone = zoneOf(setting);
  return zone && (POSIX.test(setting) ? setting.toUpperCase() : zone);
}

/** The value of TimeZone that means one of the engine's zones. */
export function settingOfZone(zone: string): string {
  return /^[+-]/.test(zone) ? fixedSetting(parseOffset(zone)) : zone;
}

function fixedSetting(seconds: number): string {
  const offset = offsetText(seconds);
  return `<${offset}>${seconds < 0 ? "+" : "-"}${offset.slice(1)}`;
}

function idOf(zone: string): string {
  return new Temporal.ZonedDateTime(0n, zone).timeZoneId;
}
