import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { read } from './manual.js';

/** Runs a page's `sh` blocks in order, in `dir`, and compares each output with the `json` after it. */
export async function expectAnswersOf(page: string, dir: string, env: Record<string, string>) {
  const steps = [...read(page).matchAll(/```sh\n([^]*?)```(?:\s*```json\n([^]*?)```)?/g)];
  const script = steps.map(([, commands]) => `${commands}\nprintf '\\0'`).join('\n');
  const { stdout } = await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], {
    cwd: dir,
    env: { PATH: process.env.PATH, ...env },
    timeout: 50_000,
  });
  const answers = stdout.split('\0').slice(0, -1);
  expect(answers.map((answer) => answer && JSON.parse(answer))).toMatchObject(
    steps.map(([, , shown]) => (shown ? JSON.parse(shown) : '')),
  );
}
