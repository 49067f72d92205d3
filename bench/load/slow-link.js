import { once } from 'node:events';
import net from 'node:net';
import { LOOPBACK, reservePort } from '../../scripts/servers/ports.js';

/** A proxy in front of a server on loopback, which holds each reply for `delayMs` once that is set. */
export async function startSlowLink(server) {
  const { port, release } = await reservePort();
  const sockets = new Set();
  const listener = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ host: LOOPBACK, port: server.port, noDelay: true });
    client.pipe(upstream);
    upstream.on('data', (chunk) => setTimeout(() => client.write(chunk), link.delayMs));
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      // An error is followed by 'close'.
      socket.on('error', () => {});
      socket.on('close', () => [client, upstream].forEach((end) => end.destroy()));
    }
  });
  const link = {
    url: Object.assign(new URL(server.url), { port }).href,
    delayMs: 0,
    stop() {
      for (const socket of sockets) socket.destroy();
      listener.close(release);
    },
  };
  await once(listener.listen(port, LOOPBACK), 'listening');
  return link;
}
