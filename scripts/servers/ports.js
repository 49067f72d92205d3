import { randomInt } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';

export const LOOPBACK = '127.0.0.1';

// Below the ephemeral range, so that no outgoing connection takes the port of a restarting server.
const DEFAULT_RANGE = '20000-29999';

/**
 * Reserves a free TCP port until `release()` or the end of this process. The reservation is the
 * UDP port of the same number: other runs respect it even while the server on it is down.
 * @param {string} [range] Such as `20000-20999`.
 * @returns {Promise<{ port: number, release: () => void }>}
 */
export async function reservePort(range = process.env.TEST_PORTS || DEFAULT_RANGE) {
  const [first, last] = /^(\d+)-(\d+)$/.exec(range)?.slice(1).map(Number) ?? [];
  if (!(first > 0 && first <= last && last < 65536)) {
    throw new Error(`TEST_PORTS must be a range such as ${DEFAULT_RANGE}, not "${range}".`);
  }
  const size = last - first + 1;
  const offset = randomInt(size);
  for (let step = 0; step < size; step++) {
    const port = first + ((offset + step) % size);
    const claim = dgram.createSocket('udp4').unref();
    const claimed = await succeeds(once(claim.bind(port, LOOPBACK), 'listening'));
    if (claimed && !(await listenError(port))) return { port, release: () => void claim.close() };
    claim.close();
  }
  throw new Error(`No port is free in ${range}.`);
}

/**
 * Why nothing can listen on this port, or undefined if something can.
 * @returns {Promise<NodeJS.ErrnoException | undefined>}
 */
export async function listenError(port, host = LOOPBACK) {
  const server = net.createServer();
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    return error;
  }
  await once(server.close(), 'close');
}

/**
 * The first bytes that a server sends after `request`, or '' if it refuses or stays silent.
 * @returns {Promise<string>}
 */
export function firstReply(port, request = '') {
  return new Promise((resolve) => {
    const socket = net.connect(port, LOOPBACK, () => socket.write(request));
    socket.setTimeout(2000, () => socket.destroy());
    socket.on('data', (data) => {
      resolve(data.toString('latin1'));
      socket.destroy();
    });
    socket.on('error', () => resolve('')).on('close', () => resolve(''));
  });
}

/** Whether the promise resolves. */
export const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );
