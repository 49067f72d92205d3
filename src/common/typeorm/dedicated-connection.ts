import { type ConnectionOptions, createConnection } from 'mysql2';
import type { DedicatedConnection } from '../database/index.js';
import { socketOf } from './socket.js';

export function openDedicatedConnection(options: ConnectionOptions): DedicatedConnection {
  const connection = createConnection(options);
  // Without a listener the error would crash the process. The next statement fails with it instead.
  connection.on('error', () => {});
  return {
    async query<Row>(sql: string, parameters: unknown[]) {
      const [rows] = await connection.promise().query(sql, parameters);
      return rows as Row[];
    },
    // The connection's own `destroy()` would leave a running statement hanging.
    close: () => void socketOf(connection).destroy(new Error('closed')),
  };
}
