import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { acceptFirst } from './accept-first.js';

const WAVE = 50;

/** Sends a wave of new connections, and gives how many had been accepted as each was served. */
async function acceptedAtEachRequest(longestHoldMs: number): Promise<number[]> {
  let accepted = 0;
  const seen: number[] = [];
  const server = createServer((incoming, response) => {
    seen.push(accepted);
    incoming.pipe(response);
  }).on('connection', () => accepted++);
  acceptFirst(server, longestHoldMs);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const bodies = Array.from({ length: WAVE }, (_, index) => `body ${index}`);
  const echo = async (body: string) => {
    const sent = request({ host: '127.0.0.1', port, method: 'POST', agent: false }).end(body);
    return text((await once(sent, 'response'))[0]);
  };
  const echoes = await Promise.all(bodies.map(echo)).finally(() => server.close());
  expect(echoes).toEqual(bodies);
  return seen;
}

it('accepts a whole wave of connections before it serves their requests', async () => {
  expect(await acceptedAtEachRequest(Infinity)).toEqual(Array(WAVE).fill(WAVE));
});

it('serves requests once the hold is up, though connections keep coming', async () => {
  expect((await acceptedAtEachRequest(0))[0]).toBeLessThan(WAVE);
});
