import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Migrations } from '../../common/database/index.js';
import { AdminProductsController } from './admin-products.controller.js';
import { CreateProducts1798675200030 } from './migrations/create-products.js';
import { ProductRows } from './product-rows.js';
import { ProductWarming } from './product-warming.js';
import { ProductEntity } from './product.entity.js';
import { ProductsController } from './products.controller.js';
import { ProductsService } from './products.service.js';

@Migrations(CreateProducts1798675200030)
@Module({
  imports: [TypeOrmModule.forFeature([ProductEntity])],
  controllers: [ProductsController, AdminProductsController],
  providers: [ProductRows, ProductsService, ProductWarming],
  exports: [ProductRows, ProductsService],
})
export class ProductsModule {}
