import { Readable } from 'node:stream';
import { Logger, StreamableFile } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { describeError } from '../observability/index.js';
import type { Page, PageQuery } from './paging.js';

const EXPORT_PAGE_SIZE = 1_000;

export interface CsvDownload<Row> {
  /** Letters, digits, dots and dashes. */
  readonly filename: string;
  readonly columns: readonly (keyof Row & string)[];
  readonly rows: AsyncIterable<readonly Row[]>;
}

/**
 * Streams rows as CSV at the client's pace. Text that a spreadsheet would take for a formula gets
 * a leading apostrophe. A failure part-way cuts the connection, so a short file never looks whole.
 */
export async function csvDownload<Row>({
  filename,
  columns,
  rows,
}: CsvDownload<Row>): Promise<StreamableFile> {
  const format = (page: readonly Row[], isFirst: boolean) =>
    stringify([...page], {
      columns: [...columns],
      header: isFirst,
      // Without it, Excel reads UTF-8 as the machine's code page.
      bom: isFirst,
      record_delimiter: 'windows',
      quoted_match: /[\r\n;]/,
      escape_formulas: true,
      cast: { date: (date) => date.toISOString(), boolean: String },
    });

  // Read the first page before sending the headers, so that an outage still results in a 503.
  const pages = rows[Symbol.asyncIterator]();
  const first = await pages.next();
  async function* chunks() {
    yield format(first.done ? [] : first.value, true);
    for await (const page of { [Symbol.asyncIterator]: () => pages }) yield format(page, false);
  }
  const stream = Readable.from(chunks(), { objectMode: false });
  stream.once('error', (error) =>
    new Logger('Http').warn(`${filename} was cut short: ${describeError(error)}`),
  );
  return new StreamableFile(stream, {
    type: 'text/csv; charset=utf-8',
    disposition: `attachment; filename="${filename}"`,
  });
}

/**
 * Yields every page of a list. Each page is a separate query, so no connection is held in between.
 */
export async function* allPages<Row>(
  list: (query: PageQuery) => Promise<Page<Row>>,
): AsyncIterable<Row[]> {
  let cursor: number | undefined;
  do {
    const { items, nextCursor } = await list({ limit: EXPORT_PAGE_SIZE, cursor });
    yield items;
    cursor = nextCursor === null ? undefined : Number(nextCursor);
  } while (cursor !== undefined);
}
