import { Injectable } from '@nestjs/common';
import { Database, Transactional } from '../../../common/database/index.js';
import { type Line, LineTable, newSeed } from '../line-table.js';

/** Keeps a line's cutoff in step with its product's settings, until the draw. */
@Injectable()
export class Schedule {
  constructor(
    private readonly database: Database,
    private readonly lines: LineTable,
  ) {}

  /**
   * Locks the line, and returns it. A sale that opens by a change of its settings counts as opening
   * at that change, or those who had joined since its `opensAt` would be ranked by speed.
   */
  @Transactional()
  async lock(productId: number): Promise<Line> {
    const line = await this.lines.lock(productId);
    const [sale] = await this.database.query<{ opens_at: Date | null; version: number }>(
      `SELECT IF(allocation = 'line' AND status <> 'draft', sale_opens_at, NULL) AS opens_at, version
       FROM products WHERE id = ?`,
      [productId],
    );
    const { opens_at: opensAt = null, version = 0 } = sale ?? {};
    const isAhead = opensAt !== null && opensAt > line.now;
    const hasChanged =
      version !== line.productVersion || opensAt?.getTime() !== line.opensAt?.getTime();
    // A draw of nobody, as after a mistyped date, must not use up the sale's only one.
    const startsOver = line.phase === 'drawn' && line.lastPlace === 0 && isAhead;
    if (!startsOver && !(line.phase === 'gathering' && hasChanged)) return line;

    const changes = {
      phase: 'gathering' as const,
      seed: startsOver ? newSeed() : line.seed,
      opensAt,
      productVersion: version,
      cutoffAt: isAhead ? opensAt : opensAt && line.now,
      waitsFor: null,
    };
    await this.lines.update(productId, changes);
    return { ...line, ...changes };
  }
}
