const DAY_MS = 86_400_000;
const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });

export const money = (amount: number): string => dollars.format(amount);

export const toCents = (amount: number): number => Math.round(amount * 100);

/** Days are `YYYY-MM-DD`, and are read as UTC so that no time zone can move one. */
export const addDays = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

export function dayName(
  day: string,
  parts: Intl.DateTimeFormatOptions = { weekday: 'long', month: 'long', day: 'numeric' },
): string {
  return new Date(day).toLocaleDateString('en-US', { ...parts, timeZone: 'UTC' });
}

/** The day on the local calendar. */
export function localToday(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
