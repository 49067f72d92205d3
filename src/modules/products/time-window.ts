/** A span of time, the end excluded. */
export interface TimeWindow {
  readonly opensAt: Date;
  readonly closesAt: Date;
}

export type WindowState = 'not_open' | 'open' | 'closed';

/** Where `now` lies. What having no window means is the caller's rule. */
export function windowState({ opensAt, closesAt }: TimeWindow, now: Date): WindowState {
  if (now.getTime() < opensAt.getTime()) return 'not_open';
  return now.getTime() < closesAt.getTime() ? 'open' : 'closed';
}
