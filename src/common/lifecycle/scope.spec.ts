import { latch } from '../../../test/support/index.js';
import { Scope } from './scope.js';

const [first, second] = [new Scope<string>(), new Scope<string>()];
const seen = async () => (await Promise.resolve(), [first.current, second.current]);

it('enters and leaves one scope without touching another', async () => {
  await first.run('a', () =>
    second.run('b', async () => {
      expect(await seen()).toEqual(['a', 'b']);
      expect(await first.leave(seen)).toEqual([undefined, 'b']);
      expect(await first.run('c', seen)).toEqual(['c', 'b']);
      expect(await seen()).toEqual(['a', 'b']);
    }),
  );
});

it('keeps its value when the last work in another scope ends', async () => {
  const { open, opened } = latch();
  const waiting = first.run('a', () => opened.then(seen));
  expect(await second.run('b', seen)).toEqual([undefined, 'b']);
  open();
  expect(await waiting).toEqual(['a', undefined]);
});

it('shows nothing to what the work left running, even if the work threw at once', async () => {
  const { open, opened } = latch();
  const other = first.run('other', () => opened);
  let straggler;
  const failing = first.run('a', () => {
    straggler = opened.then(seen);
    throw new Error('at once');
  });
  await expect(failing).rejects.toThrow('at once');
  const last = first.run('last', () => straggler);
  open();
  expect(await last).toEqual([undefined, undefined]);
  await other;
});
