import { figure } from '../../scripts/sale/format.js';

export const whole = (number) => figure(Math.round(number));

/** Rounded down, so that a near miss never reads as the target itself. */
export const times = (ratio) =>
  `${ratio < 10 ? (Math.floor(ratio * 100) / 100).toFixed(2) : whole(Math.floor(ratio))}×`;

/** Rounded down, so that a near miss never reads as the target itself. */
export const share = (ratio) => `${(Math.floor(ratio * 1_000) / 10).toFixed(1)}%`;

export const percent = (ratio) => `${(ratio * 100).toFixed(1)}%`;

export const megabytes = (number) => `${whole(number)} MB`;

/** The columns that every table of runs has. */
export const speedColumns = ({ rate, p50, p99, failed }) => ({
  'Per second': whole(rate),
  'p50 (ms)': p50.toFixed(1),
  'p99 (ms)': p99.toFixed(1),
  Failed: whole(failed),
});

/** A row of a table of targets. */
export function target(title, measured, must, isMet, aim = '') {
  return { Target: title, Measured: measured, Must: must, Aim: aim, Met: isMet ? 'yes' : 'NO' };
}

/** Without `must`, the figure is only reported. */
export function atLeast(title, value, { must, aim, format = times }) {
  const row = target(title, format(value), '', value >= must, aim && format(aim));
  return must ? { ...row, Must: `≥ ${format(must)}` } : { ...row, Met: '' };
}

/** Rounded up, so that a near miss never reads as the target itself. */
export function atMost(title, ratio, must) {
  const measured = `${(Math.ceil(ratio * 100 - 1e-9) / 100).toFixed(2)}×`;
  return target(title, measured, `≤ ${must.toFixed(2)}×`, ratio <= must);
}

export function under(title, value, { must, aim, format }) {
  return target(title, format(value), `< ${format(must)}`, value < must, aim && format(aim));
}

export function underMemoryLimit(title, value) {
  return under(title, value, { must: 400, aim: 200, format: megabytes });
}

export function flat(title, { before, after, isFlat }) {
  return target(title, `${whole(before)} → ${megabytes(after)}`, 'flat', isFlat);
}
