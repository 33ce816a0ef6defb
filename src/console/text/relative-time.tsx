const RELATIVE_FORMAT = new Intl.RelativeTimeFormat('en', { style: 'narrow' });
const ABSOLUTE_FORMAT = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'medium' });

const UNIT_SECONDS: [Intl.RelativeTimeFormatUnit, number][] = [
  ['year', 365 * 86_400],
  ['month', 30 * 86_400],
  ['day', 86_400],
  ['hour', 3_600],
  ['minute', 60],
];

/** Renders `timestamp` relative to now, with the absolute time as a tooltip. */
export function RelativeTime({ timestamp }: { timestamp: string }) {
  const date = new Date(timestamp);
  const offsetSeconds = (date.getTime() - Date.now()) / 1000;
  const [unit, unitSeconds = 1] =
    UNIT_SECONDS.find(([, seconds]) => Math.abs(offsetSeconds) >= seconds) ?? [];
  return (
    <time dateTime={timestamp} title={ABSOLUTE_FORMAT.format(date)} className="nowrap">
      {unit ? RELATIVE_FORMAT.format(Math.round(offsetSeconds / unitSeconds), unit) : 'just now'}
    </time>
  );
}
