// The ceiling for a read on Node: one fixed answer for whatever arrives, with no HTTP parser. It
// suits only a client that sends one short request and then waits for the answer.
import net from 'node:net';
import { loadOneProduct } from './product.js';

const { DATABASE_URL, HOST, PORT } = process.env;

const body = await loadOneProduct(DATABASE_URL);
const head = [
  'HTTP/1.1 200 OK',
  'content-type: application/json; charset=utf-8',
  `content-length: ${Buffer.byteLength(body)}`,
];
const answer = Buffer.from([...head, '', body].join('\r\n'));

net
  .createServer({ noDelay: true }, (socket) => {
    socket.on('data', () => socket.write(answer)).on('error', () => {});
  })
  .listen({ host: HOST, port: Number(PORT) });
