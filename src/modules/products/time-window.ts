/** A span of time, the end excluded. */
export interface TimeWindow {
  readonly opensAt: Date;
  readonly closesAt: Date;
}

export function toWindow(opensAt: Date | null, closesAt: Date | null): TimeWindow | null {
  return opensAt && closesAt && { opensAt, closesAt };
}

export type WindowState = 'not_open' | 'open' | 'closed';

/** Whether `now` is before, inside or after the window. */
export function windowState({ opensAt, closesAt }: TimeWindow, now: Date): WindowState {
  if (now.getTime() < opensAt.getTime()) return 'not_open';
  return now.getTime() < closesAt.getTime() ? 'open' : 'closed';
}
