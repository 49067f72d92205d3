import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { NoStoreResponse } from '../cache-control/no-store-response.js';
import { type FixedResponse, MAX_PREPARED_BYTES, PreparedResponses } from './prepared-responses.js';

const withBody = (body: string): FixedResponse => ({
  status: 200,
  headers: ['cache-control', 'no-cache', 'content-length', String(Buffer.byteLength(body))],
  body,
});
const SHORT = withBody('灯 é');
const NOT_MODIFIED = { status: 304, headers: ['cache-control', 'no-cache'] };

interface Case {
  response?: FixedResponse;
  request?: string;
  settings?: object;
  alter?: (raw: any) => unknown;
}

/** Sends the request twice down one connection, and then one that closes it. */
async function exchange(given: Case, trySend: (raw: any, response: FixedResponse) => boolean) {
  const { response = SHORT, request = 'GET / HTTP/1.1', settings, alter } = given;
  const finished: unknown[] = [];
  let direct = 0;
  const server = createServer({ ServerResponse: NoStoreResponse }, (_request, raw) => {
    raw.on('finish', () => finished.push([raw.statusCode, raw.statusMessage, raw.headersSent]));
    alter?.(raw);
    const send = () => {
      if (trySend(raw, response)) direct++;
      else raw.writeHead(response.status, response.headers).end(response.body);
    };
    if (raw.socket) send();
    else raw.once('socket', () => setImmediate(send));
  });
  await once(Object.assign(server, settings).listen(0, '127.0.0.1'), 'listening');
  const client = connect((server.address() as AddressInfo).port, '127.0.0.1');
  const one = `${request}\r\nHost: a\r\n\r\n`;
  client.write(`${one}${one}GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n`);
  const sent = await text(client);
  await once(server.close(), 'close');
  return { direct, finished, sent };
}

const wrap = (method: string) => (raw) => (raw[method] = raw[method].bind(raw));

it.each<[string, direct: number, Case]>([
  ['a body', 2, {}],
  ['a 304', 2, { response: NOT_MODIFIED }],
  ['more than the socket takes at once', 2, { response: withBody('é'.repeat(3_000_000)) }],
  ['another keep-alive timeout', 2, { settings: { keepAliveTimeout: 72_500 } }],
  ['no keep-alive timeout', 0, { settings: { keepAliveTimeout: 0 } }],
  ['a limit of requests', 0, { settings: { maxRequestsPerSocket: 9 } }],
  ['a HEAD', 0, { request: 'HEAD / HTTP/1.1' }],
  ['HTTP/1.0', 0, { request: 'GET / HTTP/1.0\r\nConnection: keep-alive' }],
  ['Expect', 0, { request: 'GET / HTTP/1.1\r\nExpect: 100-continue' }],
  ['no date', 0, { alter: (raw) => raw.removeHeader('date') }],
  ['no Connection header', 0, { alter: (raw) => raw.removeHeader('connection') }],
  ['a reason of its own', 0, { alter: (raw) => (raw.statusMessage = 'Fine') }],
  ['a wrapped writeHead', 0, { alter: wrap('writeHead') }],
  ['a wrapped write', 0, { alter: wrap('write') }],
  ['a wrapped end', 0, { alter: wrap('end') }],
])('sends the same bytes as Node does, with %s', async (_, direct, given) => {
  const responses = new PreparedResponses();
  const ours = await exchange(given, (raw, response) => responses.trySend(raw, response, 1_000));
  const nodes = await exchange(given, () => false);
  const undated = (sent: string) => sent.replaceAll(/^Date: .{25} GMT/gm, 'Date');
  expect(undated(ours.sent) === undated(nodes.sent)).toBe(true);
  expect(ours).toMatchObject({ direct, finished: nodes.finished });
});

it('dates each response with the second in which it is sent', async () => {
  const [responses, times] = [new PreparedResponses(), [1_999, 2_000]];
  const { sent } = await exchange({}, (raw) => responses.trySend(raw, SHORT, times.shift()!));
  expect(sent.match(/(?<=1970 )\S+/g)).toEqual(['00:00:01', '00:00:02']);
});

it.each([
  [1, SHORT],
  [2, withBody('x'.repeat(MAX_PREPARED_BYTES))],
])('keeps a bounded number of bytes, and so encodes %i times', async (encodings, response) => {
  const [responses, written] = [new PreparedResponses(), new Set()];
  await exchange({ response }, (raw) => {
    const write = jest.spyOn(raw.socket, 'write');
    const isSent = responses.trySend(raw, response, 1_000);
    if (isSent) written.add(write.mock.calls[0]![0]);
    write.mockRestore();
    return isSent;
  });
  expect(written.size).toBe(encodings);
});
