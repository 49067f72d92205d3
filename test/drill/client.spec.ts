import { Client } from '../../scripts/sale/client.js';

const order = { route: 'POST /v1/orders', productId: 1, key: 'k', expects: [201, 'sold_out'] };

/** Instances that give these outcomes in turn, whichever of them is asked. */
function clientAnswering(...outcomes) {
  const post = jest.fn(async (_path, _options) => {
    const outcome = outcomes.shift();
    if (outcome instanceof Error) throw outcome;
    return outcome;
  });
  return { post, client: new Client([{ api: { post } }, { api: { post } }] as any) };
}

it('repeats an unknown order on the next instance with the same key, and records each try', async () => {
  const reset = Object.assign(new Error(), { code: 'ECONNRESET' });
  const { client, post } = clientAnswering(reset, { status: 503 }, { status: 201 });

  expect(await client.insist(order)).toMatchObject({ status: 201 });
  expect(post.mock.calls.map(([, { key }]) => key)).toEqual(['k', 'k', 'k']);
  expect(client.answers).toMatchObject([
    { instance: 0, status: 0, code: 'ECONNRESET', isWrong: false },
    { instance: 1, status: 503, isWrong: false },
    { instance: 0, status: 201, isWrong: false },
  ]);
});

it.each([
  [409, 'sold_out', false],
  [409, 'reservation_required', true],
  [401, 'unauthorized', true],
  [404, 'not_found', true],
  [500, 'internal_error', true],
  [200, undefined, true],
])('marks %i %s as wrong: %s', async (status, code, isWrong) => {
  const { client } = clientAnswering({ status, body: { code } });
  expect(await client.send(order)).toMatchObject({ isWrong });
});

it('marks a success as wrong if its body cannot be true', async () => {
  const { client } = clientAnswering({ status: 201, body: { quantity: 2 } });
  const answer = await client.send({ ...order, isTrue: ({ quantity }) => quantity === 1 });
  expect(answer.isWrong).toBe(true);
});
