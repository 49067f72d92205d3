import { figure, seconds, styled } from '../sale/format.js';

const BAR_WIDTH = 26;
const LABEL_WIDTH = 26;
const REDRAW_MS = 80;

/**
 * Shows `work` as a bar on a terminal, and elsewhere as one line when it is done.
 * @template T
 * @param {string} label
 * @param {number} total
 * @param {(setDone: (done: number) => void) => Promise<T>} work
 */
export async function withProgress(label, total, work, output = process.stdout) {
  const startedAt = performance.now();
  let done = 0;
  const line = () => {
    const count = `${figure(done)} of ${figure(total)}`.padStart(18);
    const elapsed = seconds(performance.now() - startedAt).padStart(8);
    return `${label.padEnd(LABEL_WIDTH)}${output.isTTY ? bar(done, total) : ''}${count}${elapsed}`;
  };
  const draw = () => output.write(output.isTTY ? `\r${line()}` : line());
  const timer = output.isTTY ? setInterval(draw, REDRAW_MS) : undefined;
  try {
    return await work((count) => (done = count));
  } finally {
    clearInterval(timer);
    draw();
    output.write('\n');
  }
}

function bar(done, total) {
  const filled = Math.floor(BAR_WIDTH * Math.min(1, total ? done / total : 1));
  return styled('cyan', '█'.repeat(filled)) + styled('dim', '░'.repeat(BAR_WIDTH - filled));
}
