import { AsyncResource } from 'node:async_hooks';
import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';

/**
 * A hold may end once it has lasted `leastMs` and has accepted this many. Time alone would not do:
 * on a server that is short of CPU, one turn can use all of it. It always ends at `mostMs`, since
 * no deadline runs for a held request.
 */
const HOLD = { leastMs: 50, connections: 100, mostMs: 1_000 };

/** An `AsyncResource`, so that each request keeps its own context in a tracer or AsyncLocalStorage. */
class HeldRequest extends AsyncResource {
  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
  ) {
    super('HeldRequest');
  }
}

/**
 * Holds the requests that a turn of the event loop reads, and serves them together at its end.
 * Reading and serving by turns would have each push the other out of the processor's caches.
 *
 * While new connections keep coming, the hold lasts for more turns, which keeps them short. Node
 * accepts one connection in each, so a wave of clients would otherwise wait for seconds in the
 * kernel's queue, where no deadline runs.
 */
export function serveTogether(server: Server, limits = HOLD): void {
  const [serve] = server.listeners('request') as [RequestListener];
  let held: HeldRequest[] | undefined;
  let accepted = 0;

  function hold(): HeldRequest[] {
    if (!held) setImmediate(endOfTurn, performance.now(), 0);
    return (held ??= []);
  }

  function endOfTurn(since: number, acceptedBefore: number): void {
    const mayBeMore = accepted > acceptedBefore;
    const longestMs = accepted >= limits.connections ? limits.leastMs : limits.mostMs;
    if (mayBeMore && performance.now() - since < longestMs) {
      return void setImmediate(endOfTurn, since, accepted);
    }
    accepted = 0;
    const waiting = held ?? [];
    held = undefined;
    for (const one of waiting) {
      // Its caller has gone, and hooks would wait for a `close` event that may have passed.
      if (one.request.socket.destroyed) continue;
      one.runInAsyncScope(serve, server, one.request, one.response);
    }
  }

  server.on('connection', () => {
    accepted++;
    hold();
  });
  server.off('request', serve).on('request', (request, response) => {
    hold().push(new HeldRequest(request, response));
  });
}
