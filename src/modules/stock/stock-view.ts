import { groupBy, sum } from '../../common/lists/index.js';
import { type Product, saleIdOf } from '../products/index.js';
import { NO_STOCK, type StockRow } from './stock-ledger.js';
import type { StockLevels } from './stock.schemas.js';

/** Turns stock rows into what is shown for a product, a variant or a parent. */
export class StockView {
  private readonly byProduct: ReadonlyMap<number, StockLevels>;
  private readonly bySale: ReadonlyMap<number, StockRow[]>;

  /** @param variants Those that still exist. A deleted variant's row stays, with its sales. */
  constructor(
    rows: readonly StockRow[],
    private readonly variants: ReadonlyMap<number, Product>,
  ) {
    this.byProduct = new Map(rows.map(({ productId, levels }) => [productId, levels]));
    this.bySale = groupBy(rows, ({ productId, parentId }) => saleIdOf(productId, parentId));
  }

  /** A parent's levels are the sums of its variants'. */
  levelsOf({ id, parentId }: Product): StockLevels {
    if (parentId !== null) return this.byProduct.get(id) ?? NO_STOCK;
    const { held, sold } = this.takenIn(id);
    const available = this.availableOf(id, () => true);
    return { total: available + held + sold, available, held, sold };
  }

  /**
   * The units that shoppers can still order, which a capacity may keep below those in stock. A
   * parent's leave out variants that are paused or hidden by themselves.
   */
  unitsLeft(product: Product): number {
    const available = this.availableOf(product.id, ({ status }) => status === product.status);
    return Math.min(available, this.capacityLeft(product) ?? Infinity);
  }

  capacityLeft({ id, parentId, capacity }: Product): number | null {
    if (capacity === null) return null;
    const { held, sold } = this.takenIn(saleIdOf(id, parentId));
    return Math.max(0, capacity - held - sold);
  }

  variantsOf(productId: number): Product[] {
    const rows = this.bySale.get(productId) ?? [];
    return rows.flatMap((row) => this.variants.get(row.productId) ?? []);
  }

  private takenIn(saleId: number): Pick<StockLevels, 'held' | 'sold'> {
    const rows = this.bySale.get(saleId) ?? [];
    return {
      held: sum(rows, ({ levels }) => levels.held),
      sold: sum(rows, ({ levels }) => levels.sold),
    };
  }

  /** A product that has variants cannot be ordered itself, so its own units do not count. */
  private availableOf(productId: number, counts: (variant: Product) => boolean): number {
    const variants = this.variantsOf(productId);
    const ids = variants.length > 0 ? variants.filter(counts).map(({ id }) => id) : [productId];
    return sum(ids, (id) => this.byProduct.get(id)?.available ?? 0);
  }
}
