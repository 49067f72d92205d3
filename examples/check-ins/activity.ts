import { Injectable } from '@nestjs/common';
import { Calendar, definePresence, isOutage, type Online, Presences } from 'breakwater';
import type { Active } from './check-ins.schemas.js';

const shoppers = definePresence({ name: 'shoppers', onlineFor: '5m' });

/** Who has opened the home page or their check-ins, from Redis bitmaps. */
@Injectable()
export class Activity {
  constructor(
    private readonly presences: Presences,
    private readonly calendar: Calendar,
  ) {}

  /** A statistic is not worth a failed check-in, so without Redis the visit goes unnoted. */
  async note(userId: number): Promise<void> {
    try {
      await this.presences.mark(shoppers, userId);
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }

  async activeOn(day = this.calendar.today()): Promise<Active> {
    return { day, count: await this.presences.countOn(shoppers, day) };
  }

  online(): Promise<Online> {
    return this.presences.online(shoppers);
  }
}
