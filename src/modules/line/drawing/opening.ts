import { Injectable } from '@nestjs/common';
import { isOutage, Transactional } from '../../../common/database/index.js';
import { ReservationDrain } from '../../reservations/index.js';
import { type Line, LineTable } from '../line-table.js';
import { Intake } from './intake.js';
import { Schedule } from './schedule.js';

/** For a request that was accepted just before the opening to reach Redis or MySQL. */
const GRACE_MS = 1_000;

/** Decides when a line's draw begins, and who is in it. */
@Injectable()
export class Opening {
  constructor(
    private readonly schedule: Schedule,
    private readonly lines: LineTable,
    private readonly drain: ReservationDrain,
    private readonly intake: Intake,
  ) {}

  /** Begins the draw if it is due. Returns false if it is due but has to wait. */
  async run(productId: number): Promise<boolean> {
    await this.lines.findOrCreate(productId);
    const line = await this.schedule.lock(productId);
    const msSinceDue = line.now.getTime() - (line.cutoffAt?.getTime() ?? Infinity) - GRACE_MS;
    if (line.phase !== 'gathering' || msSinceDue <= 0) return true;

    const waitsFor = await this.obstacle(msSinceDue);
    if (!waitsFor) await this.intake.run(productId);
    await this.begin(line, waitsFor);
    return !waitsFor;
  }

  private async obstacle(msSinceDue: number): Promise<Line['waitsFor']> {
    try {
      return (await this.drain.oldestPendingMs()) < msSinceDue ? null : 'pending_reservations';
    } catch (error) {
      if (isOutage(error)) return 'redis';
      throw error;
    }
  }

  @Transactional()
  private async begin({ productId, cutoffAt }: Line, waitsFor: Line['waitsFor']): Promise<void> {
    const line = await this.schedule.lock(productId);
    if (line.phase !== 'gathering' || line.cutoffAt?.getTime() !== cutoffAt?.getTime()) return;
    await this.lines.update(productId, { waitsFor, phase: waitsFor ? 'gathering' : 'drawing' });
  }
}
