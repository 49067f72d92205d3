import { Injectable } from '@nestjs/common';
import { Batched } from '../../common/batching/index.js';
import { isOutage, MayLag, Transactional } from '../../common/database/index.js';
import { found, type Page, type PageQuery, Problem } from '../../common/http/index.js';
import { isVisible, type Product, ProductRows, ProductsService } from '../products/index.js';
import { NO_STOCK, StockLedger } from './stock-ledger.js';
import {
  type Adjustment,
  type Availability,
  type InventoryItem,
  MAX_STOCK,
  type NewAdjustment,
  type StockedProduct,
  type StockLevels,
} from './stock.schemas.js';

type Reading = number | 'missing' | 'unavailable';

function unavailableInOutage(_productId: number, error: unknown): Reading {
  if (isOutage(error)) return 'unavailable';
  throw error;
}

/** Creates and deletes products, and reads and adjusts their stock. */
@Injectable()
export class StockService {
  constructor(
    private readonly ledger: StockLedger,
    private readonly products: ProductsService,
    private readonly productRows: ProductRows,
  ) {}

  @Transactional()
  async createProduct({ stock, ...fields }: StockedProduct): Promise<Product> {
    const product = await this.productRows.create(fields);
    if (!(await this.ledger.open(product.id))) {
      const detail =
        `The id ${product.id} still has an earlier product's stock, as after a TRUNCATE. Raise the ` +
        'AUTO_INCREMENT of the table products above every product_id in the table stock.';
      throw new Problem(409, 'product_id_reused', detail);
    }
    if (stock > 0)
      await this.ledger.adjust(product.id, [{ delta: stock, reason: 'Initial stock' }]);
    return product;
  }

  /**
   * Deletes a product that has no holds. Its stock row and ledger stay, since its orders can still
   * be refunded and audited.
   */
  @Transactional()
  async removeProduct(productId: number, ifMatch?: string): Promise<void> {
    const { held } = await this.ledger.lockOrCreate(productId);
    // Delete before checking the holds, so that a 404 or 412 wins over the 409. The 409 rolls the
    // deletion back.
    await this.productRows.remove(productId, ifMatch);
    if (held === 0) return;
    const detail = 'Orders still hold units of it. Pause it, and let them end or cancel them.';
    throw new Problem(409, 'product_has_holds', detail, { held });
  }

  @Transactional()
  async adjust(productId: number, adjustment: NewAdjustment): Promise<Adjustment> {
    const { total, available } = await this.ledger.lockOrCreate(productId);
    found(await this.products.find(productId), 'product');
    if (available + adjustment.delta < 0) {
      const detail = 'Fewer units are available than this would take away.';
      throw new Problem(409, 'insufficient_stock', detail, { available });
    }
    if (total + adjustment.delta > MAX_STOCK) {
      throw new Problem(409, 'too_much_stock', `A total is at most ${MAX_STOCK}.`, { total });
    }
    const id = await this.ledger.adjust(productId, [adjustment]);
    return found(await this.ledger.findAdjustment(id), 'adjustment');
  }

  /** The exact levels: read from the primary, by a query that starts after this call. */
  async levels(productId: number): Promise<StockLevels> {
    found(await this.products.find(productId), 'product');
    return (await this.ledger.levelsOf([productId])).get(productId) ?? NO_STOCK;
  }

  /** A deleted product's ledger stays readable. */
  async adjustments(productId: number, query: PageQuery): Promise<Page<Adjustment>> {
    const page = await this.ledger.listAdjustments(productId, query);
    if (page.items.length === 0 && !query.cursor)
      found(await this.products.find(productId), 'product');
    return page;
  }

  /** Lists every product with its stock, using two statements per page. */
  @MayLag()
  async inventory(query: PageQuery): Promise<Page<InventoryItem>> {
    const { items: products, nextCursor } = await this.products.listAll(query);
    const levels = await this.ledger.levelsOf(products.map(({ id }) => id));
    const items = products.map(({ id, name, status, priceCents }) => ({
      productId: id,
      name,
      status,
      priceCents,
      ...(levels.get(id) ?? NO_STOCK),
    }));
    return { items, nextCursor };
  }

  /** For display. A product whose stock could not be read is listed as unavailable, never as 0. */
  async availability(productIds: number[]): Promise<Availability> {
    const availability: Availability = { items: [], missing: [], unavailable: [] };
    for (const [productId, reading] of await this.read(productIds)) {
      if (typeof reading === 'number') availability.items.push({ productId, available: reading });
      else availability[reading].push(productId);
    }
    return availability;
  }

  @Batched({ maxSize: 500, fallback: unavailableInOutage })
  private async read(productIds: number[]): Promise<Map<number, Reading>> {
    const products = await this.products.findMany(productIds);
    const visible = productIds.filter((id) => isVisible(products.get(id)));
    const levels = await this.ledger.levelsOf(visible);
    const readings = new Map<number, Reading>(productIds.map((id) => [id, 'missing']));
    for (const id of visible) readings.set(id, (levels.get(id) ?? NO_STOCK).available);
    return readings;
  }
}
