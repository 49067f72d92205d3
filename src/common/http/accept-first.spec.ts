import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { acceptFirst } from './accept-first.js';

const WAVE = 50;

/** Sends a wave of new connections, and gives how many had been accepted as each was served. */
async function acceptedAtEachRequest(milliseconds: number, connections: number): Promise<number[]> {
  let accepted = 0;
  const seen: number[] = [];
  const server = createServer((incoming, response) => {
    seen.push(accepted);
    incoming.pipe(response);
  }).on('connection', () => accepted++);
  acceptFirst(server, { milliseconds, connections });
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
  expect(await acceptedAtEachRequest(Infinity, 1)).toEqual(Array(WAVE).fill(WAVE));
});

it('accepts its share of a wave, though every turn outlasts the hold', async () => {
  expect((await acceptedAtEachRequest(0, 20))[0]).toBeGreaterThanOrEqual(20);
});

it('serves requests once the hold is up, though connections keep coming', async () => {
  expect((await acceptedAtEachRequest(0, 20))[0]).toBeLessThan(WAVE);
});
