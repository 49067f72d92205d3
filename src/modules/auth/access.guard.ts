import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  type Access,
  accessOf,
  EnforcesAccess,
  Problem,
  type SignedInRequest,
} from '../../common/http/index.js';
import { Clock } from '../../common/lifecycle/index.js';
import { RateLimits } from '../../common/rate-limit/index.js';
import {
  bearerToken,
  hashToken,
  isSessionToken,
  mayCall,
  scopeOf,
  type Staff,
  type StaffRequest,
} from '../access/index.js';
import { StaffTokens } from '../keys/index.js';
import { notSignedIn } from './not-signed-in.js';
import { userWrites } from './rate-limits.js';
import { type KnownSession, SessionsService } from './sessions.service.js';

/**
 * The global guard, which enforces each route's access marker. It runs on the busiest routes too,
 * so it returns a promise only when it has to wait for a server.
 */
@Injectable()
@EnforcesAccess()
export class AccessGuard implements CanActivate {
  /**
   * Keyed by controller and then handler, since controllers with different markers can inherit one
   * handler.
   */
  private readonly access = new Map<object, Map<object, Access>>();

  constructor(
    private readonly sessions: SessionsService,
    private readonly rateLimits: RateLimits,
    private readonly staffTokens: StaffTokens,
    private readonly clock: Clock,
  ) {}

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const access = this.accessTo(context.getHandler(), context.getClass());
    if (access === 'public') return true;

    const request = context.getArgByIndex<StaffRequest>(0);
    const token = bearerToken(request.headers.authorization);
    if (access !== 'user') {
      const staff = this.staffTokens.holderOf(token);
      return staff instanceof Promise
        ? staff.then((loaded) => admitStaff(loaded, access, request))
        : admitStaff(staff, access, request);
    }

    if (!isSessionToken(token)) throw notSignedIn();
    const tokenHash = hashToken(token);
    const session = this.sessions.peek(tokenHash);
    // If the session cannot be loaded, the client gets that error, and not a 401 that would sign it
    // out.
    return session === undefined
      ? this.sessions.find(tokenHash).then((loaded) => this.admitUser(loaded, context))
      : this.admitUser(session, context);
  }

  private accessTo(handler: object, controller: object): Access {
    let handlers = this.access.get(controller);
    if (!handlers) this.access.set(controller, (handlers = new Map<object, Access>()));
    let access = handlers.get(handler);
    if (!access) handlers.set(handler, (access = accessOf(handler, controller)));
    return access;
  }

  private admitUser(session: KnownSession | null, context: ExecutionContext): true | Promise<true> {
    if (!session || session.expiresAt <= this.clock.now()) throw notSignedIn();
    const [request, reply] = context.getArgs<[SignedInRequest, FastifyReply]>();
    request.userId = session.userId;
    if (!this.rateLimits.enabled || request.method === 'GET' || request.method === 'HEAD') {
      return true;
    }
    return this.rateLimits.enforce(userWrites, session.userId, reply).then(() => true);
  }
}

function admitStaff(staff: Staff | null, access: Access, request: StaffRequest): true {
  if (!staff) {
    const detail = 'Send a staff key or the admin token as Authorization: Bearer.';
    throw new Problem(401, 'unauthorized', detail);
  }
  if (!mayCall(staff, access, request.method)) {
    const scope = scopeOf(access);
    const needed = scope ? `a key with the scope "${scope}"` : 'the admin token';
    throw new Problem(403, 'forbidden', `This needs ${needed}.`);
  }
  request.staff = staff;
  return true;
}
