import { execFileSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { ROOT } from '../support/index.js';

/** In a process of its own, since pino writes to the file descriptor. */
function outputOf(calls: string, { isTTY = false } = {}): string {
  const script = `
    import { JsonLogger } from './dist/server/logger.js';
    process.stdout.isTTY = ${isTTY};
    const logger = new JsonLogger('info');
    ${calls}`;
  const args = ['--input-type=module', '--eval', script];
  return execFileSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' });
}

it("hides the secrets in a module's own lines, which stay JSON", () => {
  const output = outputOf(`
    logger.log({ message: 'Paid', token: 'hush', user: { password: 'hush', id: 7 } }, 'Shop');
    logger.error(new Error('"mysql://shop:hush@hush@db:3306/shop" is away'), 'Shop');
    logger.warn('Sent "Bearer hush-hush-hush-hush"\\nto http://pay:8080/charge', 'Shop');`);
  expect(output).not.toContain('hush');
  const lines = output.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: 'info', msg: 'Paid', token: '[hidden]', user: { id: 7 } },
    { level: 'error', msg: '"mysql://shop:[hidden]@db:3306/shop" is away' },
    { level: 'warn', msg: 'Sent "Bearer [hidden]"\nto http://pay:8080/charge' },
  ]);
});

it("keeps all that a module passes to Nest's logger, but for a driver's parameters", () => {
  const output = outputOf(`
    const error = Object.assign(new Error('Deadlock'), { parameters: ['hush'] });
    logger.error('Charge failed', error, 'Shop');
    logger.error('Charge failed', error);
    logger.error('Charge failed', error.stack, 'Shop');
    logger.error('Charge failed', error.stack);
    logger.log('Paid', { orderId: 7, token: 'hush' }, 'Shop');
    logger.warn('Retrying', 3, 'Shop');
    logger.log({ orderId: 7 }, 'Shop');`);
  expect(output).not.toContain('hush');
  const stack = expect.stringContaining('Error: Deadlock\n');
  const lines = output.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { msg: 'Charge failed: Deadlock', stack, context: 'Shop' },
    { msg: 'Charge failed: Deadlock', stack },
    { msg: 'Charge failed', stack, context: 'Shop' },
    { msg: 'Charge failed', stack },
    { msg: 'Paid', orderId: 7, context: 'Shop' },
    { msg: 'Retrying: 3' },
    { msg: '', orderId: 7 },
  ]);
});

it('writes plain text on a terminal, and hides secrets there too', () => {
  const output = outputOf(`logger.warn('redis://:hush@cache is away', 'Shop')`, { isTTY: true });
  expect(stripVTControlCharacters(output)).toMatch(
    /^\[[\d:.]+\] WARN: redis:\/\/:\[hidden\]@cache is away\s*$/,
  );
});
