import type { DataSource } from 'typeorm';

const LEAST_PACKET_BYTES = 4 * 1024 * 1024;

/** Refuses MySQL settings under which the host app would start, and then fail to write. */
export async function checkServer(dataSource: DataSource): Promise<void> {
  const rows = await dataSource.query<{ Variable_name: string; Value: string }[]>(
    `SHOW VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'max_allowed_packet')`,
  );
  const settings = Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value]));
  if (settings.log_bin === 'ON' && settings.binlog_format === 'STATEMENT') {
    throw new Error(
      'MySQL has binlog_format = STATEMENT, which cannot log a write at READ COMMITTED. Set it to ROW.',
    );
  }
  if (Number(settings.max_allowed_packet) < LEAST_PACKET_BYTES) {
    throw new Error("MySQL's max_allowed_packet is too small for a batch. Set it to 4M or more.");
  }
}
