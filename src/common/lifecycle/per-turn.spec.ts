import { batchPerTurn, perTurn } from './per-turn.js';

describe('perTurn', () => {
  it("joins one turn's lists, and starts afresh in the next", async () => {
    const join = perTurn(async (items: string[]) => items.join(''));
    expect(await Promise.all([join(['a', 'b']), join([]), join(['c'])])).toEqual([
      'abc',
      'abc',
      'abc',
    ]);
    expect(await join(['d'])).toBe('d');
  });
});

describe('batchPerTurn', () => {
  const doubling = () => jest.fn(async (items: number[]) => items.map((item) => 2 * item));

  it('gives each caller its own result, from calls of at most 500 items', async () => {
    const handle = doubling();
    const items = Array.from({ length: 1_001 }, (_, index) => index);
    const double = batchPerTurn(handle);
    expect(await Promise.all(items.map(double))).toEqual(items.map((item) => 2 * item));
    expect(handle.mock.calls.map(([batch]) => batch.length)).toEqual([500, 500, 1]);
  });

  it('adds nothing to a batch that is being handled', async () => {
    let late!: Promise<number>;
    const handle = doubling().mockImplementationOnce(async (items) => {
      late = double(2);
      return items;
    });
    const double = batchPerTurn(handle);
    expect([await double(1), await late]).toEqual([1, 4]);
  });

  it('fails every caller of a failed batch, and no later one', async () => {
    const double = batchPerTurn(doubling().mockRejectedValueOnce(new Error('down')));
    const outcomes = await Promise.allSettled([double(1), double(2)]);
    expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    expect(await double(3)).toBe(6);
  });
});
