export const SECONDS_PER_DAY = 86_400;

const MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const DAYS_PER_400_YEARS = 146_097;
const DAYS_FROM_MARCH_0000_TO_1970 = 719_468;

/** A day of the Gregorian calendar. Months and days count from 1. */
export interface CalendarDay {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

export function daysInMonth(year: number, month: number): number {
  const leapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  return MONTH_LENGTHS[month - 1] + leapDay;
}

export function isCalendarDay(year: number, month: number, day: number): boolean {
  return year >= 1 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** A week belongs to the year of its Thursday, and 1970-01-01 was one. */
export function isoWeek(days: number): { year: number; week: number } {
  const thursday = Math.floor((days + 3) / 7) * 7, { year } = calendarDay(thursday);
  return { year, week: Math.floor((thursday - epochDay(year, 1, 1)) / 7) + 1 };
}

/** Days since 1970-01-01. */
export function epochDay(year: number, month: number, day: number): number {
  // Years that begin in March have their leap day last.
  const years = month > 2 ? year : year - 1;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  return 365 * years + leapDays + daysSinceMarch((month + 9) % 12) + day - 1 - DAYS_FROM_MARCH_0000_TO_1970;
}

export function calendarDay(days: number): CalendarDay {
  // The estimate is at most one year too high.
  let year = Math.floor((days + DAYS_FROM_MARCH_0000_TO_1970 + 2) * 400 / DAYS_PER_400_YEARS);
  if (epochDay(year, 3, 1) > days) year--;
  const dayOfYear = days - epochDay(year, 3, 1);
  const months = Math.floor((5 * dayOfYear + 2) / 153);
  const day = dayOfYear - daysSinceMarch(months) + 1;
  return { year: months < 10 ? year : year + 1, month: (months + 2) % 12 + 1, day };
}

function daysSinceMarch(months: number): number {
  return Math.floor((153 * months + 2) / 5);
}

/** As in the United States: weeks begin on Sunday, and a year's first is the one with 1 January. */
export function sundayWeek(days: number): { year: number; week: number } {
  const saturday = days + 6 - (days % 7 + 11) % 7, { year } = calendarDay(saturday);
  return { year, week: Math.floor((saturday - epochDay(year, 1, 1)) / 7) + 1 };
}
