import { Injectable, type OnModuleInit, SetMetadata } from '@nestjs/common';
import {
  type BoundMethod,
  DecoratedMethods,
  type MethodDecoratorFor,
} from '../decorating/index.js';
import { PartRunners } from './part-runners.js';
import type { NamedPage, PartOptions, Parts } from './parts.js';

declare const SUBJECT: unique symbol;

/**
 * A page that any provider can add a part to. `Subject` is the type of the argument that each part
 * receives, such as a user's id.
 */
export type PageDefinition<Subject> = NamedPage & { readonly [SUBJECT]?: Subject };

interface Contribution {
  readonly page: NamedPage;
  readonly name: string;
  readonly options: PartOptions;
  /** How many arguments to pass. An undeclared signal could become part of a cache's key. */
  readonly parameterCount: number | undefined;
}

interface ContributedPart {
  readonly options: PartOptions;
  readonly method: string;
  readonly load: (subject: unknown, signal: AbortSignal) => Promise<unknown>;
}

const PAGE_PART = Symbol('PagePart');

/**
 * Declares a page, for `@PagePart`, `@Aggregated` and `Pages.partsOf` to share.
 *
 * @example
 * export const dashboard = definePage<number>({ name: 'dashboard', timeout: '200ms' });
 */
export function definePage<Subject>(options: NamedPage): PageDefinition<Subject> {
  return Object.freeze({ ...options });
}

/**
 * Adds the result of a provider's method to a page, under `name`, with no edit to the page's
 * module. The method gets the page's subject, and a signal that aborts at the part's timeout.
 *
 * @example
 * @PagePart(homePage, 'drafts', { fallback: [] })
 * async draftsOf(userId: number): Promise<Article[]> { … }
 */
export function PagePart<Subject>(
  page: PageDefinition<Subject>,
  name: string,
  options: PartOptions = {},
): MethodDecoratorFor<
  (subject: Subject, signal: AbortSignal) => Promise<unknown>,
  "Make this method async, taking the page's subject and, if it likes, an AbortSignal"
> {
  return (prototype, property, descriptor) => {
    const earlier = Reflect.getMetadata(PAGE_PART, descriptor.value as object) as
      Contribution[] | undefined;
    const types = Reflect.getMetadata('design:paramtypes', prototype, property) as
      unknown[] | undefined;
    const contributions = [
      ...(earlier ?? []),
      { page, name, options, parameterCount: types?.length },
    ];
    SetMetadata(PAGE_PART, contributions)(prototype, property, descriptor);
  };
}

/** The parts that the app's providers have added to its pages. */
@Injectable()
export class Pages implements OnModuleInit {
  private readonly pages = new Map<string, Map<string, ContributedPart>>();

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly runners: PartRunners,
  ) {}

  onModuleInit(): void {
    for (const method of this.methods.find<Contribution[]>(PAGE_PART)) {
      for (const contribution of method.metadata) this.add(contribution, method);
    }
  }

  /**
   * Returns the parts that `@PagePart` methods have added, for an `@Aggregated` route to return.
   *
   * @example
   * @Get('dashboard')
   * @Aggregated(dashboard)
   * show(@CurrentUser() userId: number): Parts {
   *   return this.pages.partsOf(dashboard, userId);
   * }
   */
  partsOf<Subject>(page: PageDefinition<Subject>, subject: NoInfer<Subject>): Parts {
    return Object.fromEntries(
      [...(this.pages.get(page.name) ?? [])].map(([name, { options, load }]) => [
        name,
        { ...options, load: (signal: AbortSignal) => load(subject, signal) },
      ]),
    );
  }

  private add({ page, name, options, parameterCount }: Contribution, method: BoundMethod): void {
    const parts = this.pages.get(page.name) ?? new Map<string, ContributedPart>();
    const rival = parts.get(name)?.method;
    if (rival) {
      throw new Error(
        `${rival} and ${method.name} both add "${name}" to the page "${page.name}". Rename one.`,
      );
    }
    const load = (...args: unknown[]) => method.invoke(...args.slice(0, parameterCount));
    this.pages.set(page.name, parts.set(name, { options, method: method.name, load }));
    // Create the runner now, so that a bad name or limit fails start-up, and its metrics exist.
    this.runners.get(page, name, options);
  }
}
