import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { DelayedEvict } from '../../common/cache/index.js';
import { assertMatches, found } from '../../common/http/index.js';
import { ProductEntity, toColumns, toProduct } from './product.entity.js';
import type { NewProduct, Product } from './product.schemas.js';

/**
 * Locks, inserts and deletes product rows, for the stock and orders modules. The package does not
 * export it: it checks neither stock nor holds, and a product's stock must be locked before its row.
 */
@Injectable()
export class ProductRows {
  constructor(@InjectRepository(ProductEntity) private readonly rows: Repository<ProductEntity>) {}

  /** Returns the current product, and locks its row until the caller's transaction ends. */
  async lock(id: number): Promise<Product | null> {
    const [row] = await this.rows.find({ where: { id }, lock: { mode: 'pessimistic_write' } });
    return row ? toProduct(row) : null;
  }

  @DelayedEvict()
  async create(product: NewProduct): Promise<Product> {
    const { identifiers } = await this.rows.insert(toColumns(product));
    return toProduct(await this.rows.findOneByOrFail({ id: Number(identifiers[0]?.id) }));
  }

  @DelayedEvict()
  async remove(id: number, ifMatch?: string): Promise<void> {
    assertMatches(ifMatch, found(await this.lock(id), 'product'));
    await this.rows.delete(id);
  }
}
