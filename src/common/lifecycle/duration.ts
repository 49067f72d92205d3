import ms from 'ms';

/** Milliseconds, or text such as `'500ms'`, `'10m'` or `'30d'`. */
export type Duration = number | `${number}${'ms' | 's' | 'm' | 'h' | 'd'}`;

/** Whole milliseconds. `option` names the setting in the error for a duration that makes no sense. */
export function toMilliseconds(duration: Duration, option: string): number {
  const milliseconds = typeof duration === 'string' && duration ? ms(duration) : duration;
  if (typeof milliseconds !== 'number' || !Number.isFinite(milliseconds) || milliseconds < 0) {
    throw new RangeError(
      `${option} must be milliseconds or a duration such as '10m', not ${String(duration)}.`,
    );
  }
  return Math.ceil(milliseconds);
}
