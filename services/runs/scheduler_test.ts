import assert from "node:assert/strict";
import { ManualClock } from "../../tests/support/manual_clock.ts";
import { Schedule } from "./schedule.ts";
import { Scheduler } from "./scheduler.ts";

const MINUTE = 60_000, HOUR = 60 * MINUTE;
const short = (time: number) => new Date(time).toISOString().slice(5, 16);

function times(expression: string, zone: string, from: string, count: number) {
  const schedule = new Schedule(expression, zone);
  let time = Date.parse(from);
  return Array.from({ length: count }, () => short(time = schedule.next(time)));
}

Deno.test("a skipped time runs once, as the clocks change", () => {
  const berlin = (expression: string) => times(expression, "Europe/Berlin", "2026-03-28T12:00Z", 2);
  assert.deepEqual(berlin("30 2 * * *"), ["03-29T01:00", "03-30T00:30"]);
  assert.deepEqual(berlin("0,30 2,3 * * *"), ["03-29T01:00", "03-29T01:30"]);
  assert.deepEqual(times("@daily", "America/Santiago", "2026-09-05T12:00Z", 2), ["09-06T04:00", "09-07T03:00"]);
});

Deno.test("a repeated time runs once, but a schedule of every hour keeps its pace", () => {
  const berlin = (expression: string, from: string) => times(expression, "Europe/Berlin", `2026-10-25T${from}Z`, 3);
  assert.deepEqual(berlin("30 2 * * *", "00:00"), ["10-25T00:30", "10-26T01:30", "10-27T01:30"]);
  assert.deepEqual(berlin("30 2 * * *", "01:10")[0], "10-26T01:30");
  assert.deepEqual(berlin("30 * * * *", "00:00"), ["10-25T00:30", "10-25T01:30", "10-25T02:30"]);
});

Deno.test("a daily schedule runs on each day of a year, once", () => {
  for (const zone of ["America/New_York", "Australia/Lord_Howe", "Europe/London"]) {
    for (const expression of ["15 1 * * *", "15 2 * * *"]) {
      const days = times(expression, zone, "2026-01-01T12:00Z", 360).map((time) => Date.parse(`2026-${time}Z`));
      assert.ok(days.slice(1).every((day, i) => Math.abs(day - days[i] - 24 * HOUR) <= HOUR), `${zone} ${expression}`);
    }
  }
});

Deno.test("what is no schedule is refused", () => {
  for (const text of ["nightly", "61 * * * *", "0 0 30 2 *", "2030-01-01T00:00:00", "@reboot", ""]) {
    assert.throws(() => new Schedule(text, "UTC"), /is not a schedule/, text);
  }
});

function scheduled(expression: string) {
  const clock = new ManualClock(Date.parse("2026-06-01T01:50Z")), ran: string[] = [];
  const scheduler = new Scheduler(clock, () => ran.push(short(clock.now())));
  const set = (text: string) => scheduler.set(new Map([["job", new Schedule(text, "UTC")]]));
  set(expression);
  return { clock, ran, set };
}

Deno.test("a clock that is set back repeats nothing, and a corrected one stalls nothing", async () => {
  const { clock, ran } = scheduled("0 2 * * *");
  await clock.advance(15 * MINUTE);
  clock.jump(-10 * MINUTE);
  await clock.advance(15 * MINUTE);
  assert.deepEqual(ran, ["06-01T02:00"]);
  clock.jump(-31 * 24 * HOUR - 20 * MINUTE);
  await clock.advance(15 * MINUTE);
  assert.deepEqual(ran, ["06-01T02:00", "05-01T02:00"]);
});

Deno.test("times missed in a suspend are due once, and an edit counts from when it is made", async () => {
  const { clock, ran, set } = scheduled("*/5 * * * *");
  clock.jump(HOUR + MINUTE);
  await clock.advance(MINUTE);
  set("51,53 * * * *");
  await clock.advance(10 * MINUTE);
  assert.deepEqual(ran, ["06-01T02:51", "06-01T02:53"]);
});
