export * from './stock-ledger.js';
export * from './stock.module.js';
export { adjustmentReason, type StockLevels, stockLevelsSchema } from './stock.schemas.js';
export * from './stock.service.js';
