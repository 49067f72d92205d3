import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, LessThan, MoreThan, Repository } from 'typeorm';
import { Batched } from '../../common/batching/index.js';
import { CachedRead, defineCache, DelayedEvict, WarmKeys } from '../../common/cache/index.js';
import { MayLag } from '../../common/database/index.js';
import { CachedForDisplay } from '../../common/display-cache/index.js';
import {
  assertMatches,
  found,
  newestFirst,
  type Page,
  type PageQuery,
  toPage,
} from '../../common/http/index.js';
import { ProductEntity, toColumns, toProduct } from './product.entity.js';
import type { NewProduct, Product, ProductChanges } from './product.schemas.js';

export const productCache = defineCache<number, Product>({
  name: 'product',
  refreshAfter: '20m',
  table: { name: 'products', key: 'id', bloom: true },
});

const WARM_AHEAD_MS = 3_600_000;
const MAX_WARMED = 1_000;

/** Whether the public may know of it. */
export function isVisible(product: Product | null | undefined): product is Product {
  return product != null && product.status !== 'draft';
}

@Injectable()
export class ProductsService {
  constructor(@InjectRepository(ProductEntity) private readonly rows: Repository<ProductEntity>) {}

  /** Drafts too. */
  @CachedRead(productCache)
  async find(id: number): Promise<Product | null> {
    return (await this.load([id])).get(id) ?? null;
  }

  /** Drafts too. */
  @CachedRead(productCache, { many: true })
  async findMany(ids: number[]): Promise<Map<number, Product>> {
    return this.load(ids);
  }

  /** The product, or a 404 if there is none or it is a draft. */
  async getVisible(id: number): Promise<Product> {
    const product = await this.find(id);
    return found(isVisible(product) ? product : null, 'product');
  }

  /** Those of `ids` that the public may see, in the order given. */
  async findVisible(ids: number[]): Promise<Product[]> {
    const products = await this.findMany(ids);
    return ids.map((id) => products.get(id)).filter(isVisible);
  }

  /** Which products are on the page may lag. What is said of each never does. */
  async listVisible({ limit, cursor }: PageQuery): Promise<Page<Product>> {
    const { items, nextCursor } = await this.visibleIds({ limit, cursor });
    return { items: await this.findVisible(items), nextCursor };
  }

  @MayLag()
  async listAll(query: PageQuery): Promise<Page<Product>> {
    return toPage(await this.rows.find(newestFirst(query)), query, toProduct);
  }

  /** The product as it stands, kept so until the caller's transaction ends. */
  async lock(id: number): Promise<Product | null> {
    const [row] = await this.rows.find({ where: { id }, lock: { mode: 'pessimistic_write' } });
    return row ? toProduct(row) : null;
  }

  @DelayedEvict(productCache, { key: (created: Product) => created.id })
  async create(product: NewProduct): Promise<Product> {
    const { identifiers } = await this.rows.insert(toColumns(product));
    return toProduct(await this.rows.findOneByOrFail({ id: Number(identifiers[0]?.id) }));
  }

  @DelayedEvict(productCache)
  async update(id: number, changes: ProductChanges, ifMatch?: string): Promise<Product> {
    const current = found(await this.lock(id), 'product');
    assertMatches(ifMatch, current);
    const version = current.version + 1;
    await this.rows.update(id, { ...toColumns(changes), version });
    return toProduct(await this.rows.findOneByOrFail({ id }));
  }

  /** Knows nothing of holds: `StockService.removeProduct` is the way in. */
  @DelayedEvict(productCache)
  async remove(id: number, ifMatch?: string): Promise<void> {
    assertMatches(ifMatch, found(await this.lock(id), 'product'));
    await this.rows.delete(id);
  }

  /** Products with a window that is open, or about to be. */
  @WarmKeys(productCache)
  async idsInDemand(): Promise<number[]> {
    const unclosed = MoreThan(new Date());
    const near = LessThan(new Date(Date.now() + WARM_AHEAD_MS));
    const rows = await this.rows.find({
      select: { id: true },
      where: [
        { saleClosesAt: unclosed, saleOpensAt: near },
        { reservationClosesAt: unclosed, reservationOpensAt: near },
      ],
      take: MAX_WARMED,
    });
    return rows.map(({ id }) => id);
  }

  @Batched({ maxSize: 500 })
  private async load(ids: number[]): Promise<Map<number, Product>> {
    const rows = await this.rows.findBy({ id: In(ids) });
    return new Map(rows.map((row) => [row.id, toProduct(row)]));
  }

  @CachedForDisplay()
  private async visibleIds(query: PageQuery): Promise<Page<number>> {
    const rows = await this.rows.find({
      ...newestFirst(query, { visible: true }),
      select: { id: true },
    });
    return toPage(rows, query, ({ id }) => id);
  }
}
