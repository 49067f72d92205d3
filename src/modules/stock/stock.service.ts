import { Injectable } from '@nestjs/common';
import { Batched } from '../../common/batching/index.js';
import { isOutage, MayLag, Transactional } from '../../common/database/index.js';
import { KeptFigures } from '../../common/display-cache/index.js';
import { found, type Page, type PageQuery, Problem } from '../../common/http/index.js';
import { AdminEvents } from '../events/index.js';
import { IdRegister } from '../ids/index.js';
import {
  type CatalogueQuery,
  type Product,
  productCache,
  ProductRows,
  ProductsService,
  saleIdOf,
} from '../products/index.js';
import { StockLedger } from './stock-ledger.js';
import { StockView } from './stock-view.js';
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
    private readonly ids: IdRegister,
    private readonly events: AdminEvents,
  ) {}

  @Transactional()
  async createProduct({ stock, ...fields }: StockedProduct): Promise<Product> {
    // Orders lock a parent's stock row for all of its variants, so the row must exist.
    if (fields.parentId != null) await this.lock(fields.parentId);
    const product = await this.productRows.create(fields);
    if (!(await this.ledger.open(product.id, product.parentId))) {
      const detail =
        `The id ${product.id} still has an earlier product's stock, as after a TRUNCATE. Raise the ` +
        'AUTO_INCREMENT of the table products above every product_id in the table stock.';
      throw new Problem(409, 'product_id_reused', detail);
    }
    if (stock > 0) {
      await this.ledger.adjust([{ productId: product.id, delta: stock, reason: 'Initial stock' }]);
    }
    await this.events.record({
      action: 'product.create',
      resource: `product:${product.id}`,
      after: { ...(await this.productRows.forRecord(product.id)), stock },
    });
    return product;
  }

  /**
   * Deletes a product that has no holds. Its stock row and ledger stay, since its orders can still
   * be refunded and audited.
   */
  @Transactional()
  async removeProduct(productId: number, ifMatch?: string): Promise<void> {
    const { held } = await this.lock(productId);
    const before = await this.productRows.forRecord(productId);
    // Delete before checking the holds, so that a 404 or 412 wins over the 409. The 409 rolls the
    // deletion back.
    await this.productRows.remove(productId, ifMatch);
    if (held > 0) {
      const detail = 'Orders still hold units of it. Pause it, and let them end or cancel them.';
      throw new Problem(409, 'product_has_holds', detail, { held });
    }
    await this.ids.noteDeletedProducts([productId]);
    await this.events.record({
      action: 'product.delete',
      resource: `product:${productId}`,
      before,
    });
  }

  @Transactional()
  async adjust(productId: number, adjustment: NewAdjustment): Promise<Adjustment> {
    const { total, available } = await this.lock(productId);
    found(await this.products.find(productId), 'product');
    if (adjustment.delta > 0 && (await this.productRows.hasVariants(productId))) {
      throw new Problem(409, 'variant_required', 'Add the units to one of its variants.');
    }
    if (available + adjustment.delta < 0) {
      const detail = 'Fewer units are available than this would take away.';
      throw new Problem(409, 'insufficient_stock', detail, { available });
    }
    if (total + adjustment.delta > MAX_STOCK) {
      throw new Problem(409, 'too_much_stock', `A total is at most ${MAX_STOCK}.`, { total });
    }
    const id = await this.ledger.adjust([{ ...adjustment, productId }]);
    const { delta, reason } = adjustment;
    await this.events.record({
      action: 'stock.adjust',
      resource: `product:${productId}`,
      before: { total, available },
      after: { total: total + delta, available: available + delta, delta, reason },
    });
    return found(await this.ledger.findAdjustment(id), 'adjustment');
  }

  /** The exact levels: read from the primary, by a query that starts after this call. */
  async levels(productId: number): Promise<StockLevels> {
    const product = found(await this.products.find(productId), 'product');
    return (await this.viewOf([product])).levelsOf(product);
  }

  /** A deleted product's ledger stays readable. */
  async adjustments(productId: number, query: PageQuery): Promise<Page<Adjustment>> {
    const page = await this.ledger.listAdjustments(productId, query);
    if (page.items.length === 0 && !query.cursor)
      found(await this.products.find(productId), 'product');
    return page;
  }

  /** Lists every product, or those with the `ids`, with its stock, using a few statements per page. */
  @MayLag()
  async inventory({ ids, ...query }: CatalogueQuery): Promise<Page<InventoryItem>> {
    const { items: products, nextCursor } = ids
      ? { items: [...(await this.products.findMany(ids)).values()], nextCursor: null }
      : await this.products.listAll(query);
    const view = await this.viewOf(products);
    const items = products.map((product) => {
      const { id, parentId, name, sku, status, priceCents, capacity } = product;
      const levels = view.levelsOf(product);
      return {
        productId: id,
        parentId,
        name,
        sku,
        status,
        priceCents,
        capacity,
        hasVariants: view.variantsOf(id).length > 0,
        capacityLeft: view.capacityLeft(product),
        unitsLeft: view.unitsLeft(product),
        ...levels,
      };
    });
    return { items, nextCursor };
  }

  /**
   * For display: the units may lag, but which products are missing is always current. A product
   * whose stock could not be read is listed as unavailable, never as 0.
   */
  async availability(productIds: number[]): Promise<Availability> {
    const availability: Availability = { items: [], missing: [], unavailable: [] };
    for (const [productId, reading] of await this.read(productIds)) {
      if (typeof reading === 'number') availability.items.push({ productId, available: reading });
      else availability[reading].push(productId);
    }
    return availability;
  }

  @KeptFigures({ keepFor: '500ms', dependsOn: [productCache] })
  @Batched({ maxSize: 500, fallback: unavailableInOutage })
  private async read(productIds: number[]): Promise<Map<number, Reading>> {
    const visible = await this.products.findVisible(productIds);
    const view = await this.viewOf(visible);
    const readings = new Map<number, Reading>(productIds.map((id) => [id, 'missing']));
    for (const product of visible) readings.set(product.id, view.unitsLeft(product));
    return readings;
  }

  /** Locks the product's stock row, having made sure that the row is not an earlier product's. */
  private async lock(productId: number): Promise<StockLevels> {
    await this.ids.claim('products', [productId]);
    return this.ledger.lock(productId);
  }

  private async viewOf(products: readonly Product[]): Promise<StockView> {
    const rows = await this.ledger.withVariants(
      // A variant needs the rows of the other variants only if they share a capacity.
      products.map(({ id, parentId, capacity }) =>
        capacity === null ? id : saleIdOf(id, parentId),
      ),
    );
    const variantIds = rows.filter(({ parentId }) => parentId !== null).map((row) => row.productId);
    return new StockView(rows, await this.products.findMany(variantIds));
  }
}
