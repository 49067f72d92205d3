import { existsSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { listenError, LOOPBACK } from '../servers/ports.js';
import { SetupError } from '../setup/command.js';

/** The environment over `.env`, as the app reads them. The packages must be installed by now. */
export async function readSettings() {
  const { parse } = await import('dotenv');
  const file = existsSync('.env') ? parse(readFileSync('.env')) : {};
  return { ...file, ...process.env };
}

/** The URL that the app will answer on, once it is known that it can listen there. */
export async function checkAddress({ HOST, PORT }) {
  const host = HOST?.trim() || LOOPBACK;
  const port = Number(PORT?.trim() || 3000);
  if (!Number.isInteger(port) || port < 1 || port > 65535) {
    throw new SetupError(`PORT must be a number from 1 to 65535, not "${PORT}".`);
  }
  const error = await listenError(port, host);
  if (error?.code === 'EADDRINUSE') {
    throw new SetupError(
      `Port ${port} is taken by another program. Stop it, or choose another: PORT=${port + 1} npm start`,
    );
  }
  if (error) throw new SetupError(`Cannot listen on this HOST and PORT: ${error.message}`);

  const reachable = { '0.0.0.0': LOOPBACK, '::': '::1' }[host] ?? host;
  return `http://${net.isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
