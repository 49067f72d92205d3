import type { Socket } from 'node:net';

/** The socket of a mysql2 connection, which its types do not show. */
export function socketOf(connection: object): Socket {
  return (connection as { stream: Socket }).stream;
}
