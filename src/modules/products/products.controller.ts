import { Controller, Get, Query } from '@nestjs/common';
import {
  IdParam,
  LeanRoute,
  type Page,
  pageOf,
  type PageQuery,
  pageQuery,
  Public,
  ReadyMade,
  Returns,
  Summary,
  WithEtag,
} from '../../common/http/index.js';
import { productCache, variantIdsCache } from './product.cache.js';
import {
  type CatalogueQuery,
  catalogueQuery,
  type Product,
  productSchema,
} from './product.schemas.js';
import { isVisible, ProductsService } from './products.service.js';

@Controller('v1/products')
@Public()
export class ProductsController {
  constructor(private readonly products: ProductsService) {}

  @Get()
  @Summary('List products, or look several up')
  @WithEtag()
  // With the display cache's 750 ms, the choice of products is less than 2 s old.
  @ReadyMade({ keepFor: '500ms', dependsOn: [productCache] })
  @LeanRoute()
  @Returns(200, pageOf(productSchema))
  async list(@Query({ schema: catalogueQuery }) query: CatalogueQuery): Promise<Page<Product>> {
    if (!query.ids) return this.products.listVisible(query);
    return { items: await this.products.findVisible(query.ids), nextCursor: null };
  }

  @Get(':id')
  @Summary('Get a product')
  @ReadyMade(productCache, { body: (product) => (isVisible(product) ? product : undefined) })
  @Returns(200, productSchema)
  get(@IdParam() id: number): Promise<Product> {
    return this.products.getVisible(id);
  }

  @Get(':id/variants')
  @Summary("List a product's variants")
  @WithEtag()
  @ReadyMade({ keepFor: '1s', dependsOn: [productCache, variantIdsCache] })
  @LeanRoute()
  @Returns(200, pageOf(productSchema))
  listVariants(
    @IdParam() id: number,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<Product>> {
    return this.products.listVariants(id, query);
  }
}
