import {
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
} from '@nestjs/common';
import { mergeMap, type Observable } from 'rxjs';
import type { PartResult } from './part-runner.js';
import { PartRunners } from './part-runners.js';
import type { NamedPage, PageOptions, Part, Parts } from './parts.js';

export const PAGE_OPTIONS = Symbol('Aggregated');

/** What Express's response and Fastify's reply have in common. */
interface Response {
  header(name: string, value: string): unknown;
}

/** Loads the parts that a handler returns concurrently, and responds with their values. */
@Injectable()
export class AggregationInterceptor implements NestInterceptor<Parts, object> {
  constructor(private readonly runners: PartRunners) {}

  intercept(context: ExecutionContext, next: CallHandler<Parts>): Observable<object> {
    const handler = context.getHandler();
    const options = Reflect.getMetadata(PAGE_OPTIONS, handler) as PageOptions;
    const page = { ...options, name: options.name ?? `${context.getClass().name}.${handler.name}` };
    const isHttp = context.getType() === 'http';
    const response = isHttp ? context.switchToHttp().getResponse<Response>() : undefined;
    return next.handle().pipe(mergeMap((parts) => this.assemble(page, parts, response)));
  }

  private async assemble(page: NamedPage, parts: Parts, response?: Response): Promise<object> {
    const results = await Promise.all(
      Object.entries(parts).map(([name, given]) => {
        const part = toPart(`${page.name}.${name}`, given);
        return this.runners.get(page, name, part).run(part);
      }),
    );
    response?.header('server-timing', results.map(timingOf).join(', '));
    return {
      ...Object.fromEntries(results.map(({ name, value }) => [name, value])),
      degraded: results.filter(({ fellBack }) => fellBack).map(({ name }) => name),
    };
  }
}

function toPart(subject: string, given: Parts[string] | undefined): Part {
  if (typeof given === 'function') return { load: given };
  if (typeof given?.load === 'function') return given;
  throw new TypeError(`The page part ${subject} must be a function, or { load }, not its result.`);
}

function timingOf({ name, milliseconds, fellBack }: PartResult): string {
  return `${name};dur=${milliseconds.toFixed(1)}${fellBack ? `;desc="${fellBack}"` : ''}`;
}
