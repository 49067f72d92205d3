import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { OneWriteResponse } from './one-write-response.js';

const LONG = 'é'.repeat(4_000_000);
const ANSWERS = {
  '/short': (response) => response.writeHead(200, { 'content-length': 2 }).end('é'),
  '/long': (response) => response.writeHead(200, { 'content-length': 8_000_000 }).end(LONG),
  '/chunked': (response) => response.writeHead(200).end('a'),
  '/unmeasured': (response) => response.end('abc'),
  '/hex': (response) => response.writeHead(200, { 'content-length': 1 }).end('61', 'hex'),
  '/empty': (response) => response.writeHead(204).end(''),
  '/ended-twice': (response) => response.writeHead(204).end().end(''),
  // As middleware does that gathers a body, to rewrite it.
  '/wrapped': (response) => {
    response.write = () => true;
    response.writeHead(200, { 'content-length': 1 }).end('a');
  },
};

/** All that the server sends for these requests, which go down one connection at once. */
async function exchange(options, lines: string[]) {
  const seen = { finished: 0, listWrites: 0 };
  const server = createServer(options, (request, response) => {
    response.sendDate = false;
    response.on('finish', () => seen.finished++);
    ANSWERS[request.url!](response);
  });
  server.on('connection', (socket: any) => {
    const writev = socket._writev;
    socket._writev = (...args) => (seen.listWrites++, writev.apply(socket, args));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = connect((server.address() as any).port, '127.0.0.1');
  const requests = lines.map((line) => `${line} HTTP/1.1\r\nHost: a\r\n`).join('\r\n');
  client.write(`${requests}Connection: close\r\n\r\n`);
  const sent = await text(client);
  await once(server.close(), 'close');
  return { ...seen, sent: hash('sha256', sent) };
}

it('sends the same bytes as Node does, for each kind of answer', async () => {
  const gets = Object.keys(ANSWERS).map((path) => `GET ${path}`);
  for (const lines of [...gets.map((line) => [line]), ['HEAD /short'], ['HEAD /short', ...gets]]) {
    const ours = await exchange({ ServerResponse: OneWriteResponse }, lines);
    expect(ours.sent).toBe((await exchange({}, lines)).sent);
    expect(ours.finished).toBe(lines.length);
  }
});

it('sends a short answer as one chunk', async () => {
  const { listWrites } = await exchange({ ServerResponse: OneWriteResponse }, ['GET /short']);
  expect(listWrites).toBe(0);
});
